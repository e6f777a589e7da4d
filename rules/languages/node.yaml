# JavaScript on V8, as "NAME (FILE:LINE)". The file of a function that is built into V8 is "native".
frames:
  language: node
  roles:
    runtime: ['^\((?:program|garbage collector)\) \(native\)$']
    library: [' \(native\)$', ' \(.*\bnode_modules/']
    framework:
      - ' \(node:'
      - '\bnode_modules/(?:express|router|koa(?:-compose|-router)?|fastify|hono|next|@(?:nestjs|hapi|koa|grpc))/'
    entry: ['^parserOnIncoming \(node:_http_server']
    gc: ['^\(garbage collector\) \(native\)$']

  work:
    regular expressions: ['^RegExp: ']
    logging: ['\bnode_modules/(?:winston|pino|bunyan)/', ' \(node:internal/console/']
    password hashing: ['^(?:pbkdf2|scrypt)Sync \(node:', '\bnode_modules/bcrypt(?:js)?/']
    compression: [' \(node:zlib']
