# Python, as "NAME (FILE)". py-spy leaves out the folder of the standard library and of packages.
frames:
  language: python
  roles:
    runtime:
      # A comprehension counts as part of the function that contains it.
      - '<(?:genexpr|listcomp|dictcomp|setcomp)> \('
      - ' \((?:<frozen |(?:.*/lib/python[\d.]+t?/)?(?:threading|runpy|contextlib|functools)\.py)'
    library: [' \(.*/(?:lib/python[\d.]+t?|(?:site|dist)-packages)/']
    framework:
      - ' \((?:.*/(?:python[\d.]+t?|(?:site|dist)-packages)/)?(?:socketserver\.py|http/server\.py|(?:asyncio|concurrent|multiprocessing|wsgiref)/)'
      - ' \((?:.*-packages/)?(?:django|flask|werkzeug|gunicorn|uvicorn|starlette|fastapi|aiohttp|tornado|celery|anyio|gevent|waitress)/'
    entry:
      - '\bhandle_one_request \(.*http/server\.py'
      - '\b(?:wsgi_app \(.*flask/app|get_response(?:_async)? \(.*django/core/handlers/base|run_asgi \(.*uvicorn/.*|_handle_request \(.*aiohttp/web_protocol)\.py'
    middleware: ['^(?:<module>|main|(?:.*\.)?(?:do_[A-Z]+|__call__|wrapper|dispatch|run)) \(']

  work:
    compiling regular expressions: [' \((?:.*/python[\d.]+t?/)?(?:re/_compiler|sre_compile)\.py']
    regular expressions: [' \((?:.*/python[\d.]+t?/)?re(?:/__init__)?\.py']
    JSON: [' \((?:.*/python[\d.]+t?/)?json/']
    logging: [' \((?:.*/python[\d.]+t?/)?logging/']
