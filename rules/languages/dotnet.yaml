# .NET. docs/runtimes.md describes how its methods are named.
frames:
  language: dotnet
  roles:
    runtime:
      - '^(?:Interop[+.]|ILStubClass\.|Internal\.Runtime\.)'
      - '^System\.Runtime\.(?:CompilerServices\.|ExceptionServices\.|EH\.)'
      - '^System\.Threading\.(?!ThreadPoolWorkQueue\.Dispatch|TimerQueueTimer\.(?:Fire|CallCallback)|Channels\.|RateLimiting\.|Tasks\.Dataflow\.)'
      - '^System\.(?:Reflection\.(?:Method(?:Base)?Invoker|RuntimeMethodInfo\.Invoke|MethodBase\.Invoke)|RuntimeMethodHandle\.InvokeMethod)'
    library:
      - '^(?:System|Microsoft\.(?:Win32|Extensions|EntityFrameworkCore|Data|IdentityModel|Identity|Net|IO|Azure|CSharp|FSharp|VisualBasic|ApplicationInsights))[.+]'
      - '^(?:Newtonsoft|Npgsql|MySql\w*|Oracle|Dapper|NHibernate|MongoDB|StackExchange|Pipelines\.Sockets|Serilog|NLog|log4net|Google\.Protobuf|ProtoBuf|MessagePack|YamlDotNet|CsvHelper)\.'
      - '^(?:AutoMapper|Mapster|FluentValidation|Polly|Autofac|Castle|RestSharp|Refit|Azure|Amazon|Confluent\.Kafka|Elastic\w*|SixLabors|SkiaSharp|SQLitePCL|Org\.BouncyCastle|Prometheus|OpenTelemetry|Datadog|NewRelic|Sentry)\.'
    framework:
      - '^System\.Threading\.(?:ThreadPoolWorkQueue\.Dispatch|TimerQueueTimer\.(?:Fire|CallCallback)|Tasks\.Dataflow\.)'
      - '^Microsoft\.(?:AspNetCore|Extensions\.(?:Hosting|Internal\.ObjectMethodExecutor)|Azure\.(?:Functions|WebJobs))'
      - '^(?:Grpc|MediatR|MassTransit|NServiceBus|Rebus|Wolverine|RabbitMQ|Hangfire|Quartz|Orleans|Akka|HotChocolate|GraphQL|FastEndpoints|ServiceStack|Yarp|Swashbuckle|Serilog\.AspNetCore)\.'
    entry:
      - '^Microsoft\.AspNetCore\.Server\.(?:Kestrel\.Core\.Internal\.Http\.HttpProtocol\.ProcessRequests|IIS\.Core\.IISHttpContextOfT\.ProcessRequestAsync|HttpSys\.RequestContext\.ExecuteAsync)$'
    serving:
      - '^(?:Microsoft\.AspNetCore\.(?:Routing\.EndpointMiddleware|Mvc\.Infrastructure\.\w+Invoker|Http\.RequestDelegateFactory|SignalR\.Internal\.DefaultHubDispatcher)|Grpc\.AspNetCore\.Server)\.'
    middleware:
      - '^[A-Z][\w.+]*(?:Interceptor\.\w+ServerHandler|Behaviou?r\.Handle|\.(?:Invoke(?:Async)?|ExecuteAsync|On(?:Action|Resource|Result)ExecutionAsync|Main))$'
    network: ['^System\.Net\.Sockets\.Socket\.(?:Send|Receive)']
    collector:
      - '^System\.Diagnostics\.Tracing\.(?:CounterGroup\.|EventPipeEventDispatcher\.)'

  waits:
    task: {frames: ['^System\.Threading\.Tasks\.Task\.(?:InternalWait|SpinThenBlockingWait|WaitAll|WaitAny)']}
    semaphore: {frames: ['^System\.Threading\.SemaphoreSlim\.Wait(?:Core|UntilCountOrTimeout)?$']}
    queue: {frames: ['^System\.Collections\.Concurrent\.BlockingCollection\.TryTake']}
    call to another service:
      frames:
        - '^System\.Net\.(?:Http\.HttpClient\.Send|HttpWebRequest\.GetResponse|Sockets\.Socket\.(?:Receive|Connect))$'
        - '^(?:Npgsql|MySql\w*|(?:Microsoft|System)\.Data\.SqlClient)\.[\w.]*(?:Command\.Execute(?:Reader|Scalar|NonQuery)|Connection\.Open)$'

  work:
    throwing exceptions: ['^System\.(?:Runtime\.(?:EH\.|ExceptionServices\.)|Exception\.|Diagnostics\.StackTrace\.|[\w.]+\.Throw\w+$)']
    compiling regular expressions: ['^System\.Text\.RegularExpressions\.(?:Regex\.(?:ctor|Init)|RegexParser|RegexCompiler)']
    regular expressions: ['^System\.Text\.RegularExpressions\.']
    JSON: ['^(?:System\.Text|Newtonsoft)\.Json\.']
    encoding: ['^(?:System\.Xml|Google\.Protobuf|ProtoBuf|MessagePack)\.']
    TLS: ['^System\.Net\.Security\.SslStream\.(?:ForceAuthentication|ProcessAuthentication)']
    password hashing: ['^(?:System\.Security\.Cryptography\.Rfc2898DeriveBytes|Microsoft\.AspNetCore\.Cryptography\.KeyDerivation)\.']
    cryptography: ['^System\.Security\.Cryptography\.']
    compression: ['^System\.IO\.Compression\.']
    logging: ['^(?:Microsoft\.Extensions\.Logging|Serilog(?!\.AspNetCore)|NLog|log4net)\.']
    sorting: ['^System\.(?:Array\.Sort|Collections\.Generic\.(?:List\.Sort|\w*ArraySortHelper)|Linq\.[\w+]*(?:Sorter|Ordered))']
    formatting: ['^System\.(?:String\.(?:Format|Concat|Join)|Text\.StringBuilder\.)']
    polling: ['^System\.(?:Threading\.(?:SpinWait\.|Thread\.SpinWait)|DateTime\.get_(?:Utc)?Now|Diagnostics\.Stopwatch\.)']
    yielding: ['^System\.Threading\.Thread\.Yield']
    sending on sockets: ['^System\.Net\.Sockets\.Socket\.Send']
