frames:
  language: go
  roles:
    runtime:
      - '^(?:runtime|sync|syscall|(?:runtime/)?internal/[\w/]+|sync/atomic|runtime/cgo|golang\.org/x/sys/\w+)\.'
      - '^(?:reflect\.Value\.[cC]all|runtime/pprof\.Do|runtime/trace\.WithRegion|time\.goFunc)$'
      - '^type[:.]\.'
      - '(?:-fm|\.gowrap\d+|\.deferwrap\d+)$'
      - '^\[.*\]$'

    library:
      - '^(?:archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding|errors|expvar|flag|fmt|hash|html|image|index|io|iter|log|maps|math|mime|net|os|path|plugin|reflect|regexp|runtime|simd|slices|sort|strconv|strings|text|time|unicode|unique|uuid|weak)(?:/[a-z0-9/]+)?\.'
      - '^(?:go/|golang\.org/x/|golang_org/x/|google\.golang\.org/protobuf|gopkg\.in/yaml|go\.yaml\.in/|sigs\.k8s\.io/(?:yaml|json))'
      - '^(?:go\.uber\.org/zap|k8s\.io/klog|k8s\.io/apimachinery/pkg/util/runtime\.|go\.etcd\.io/bbolt|gorm\.io/|go\.mongodb\.org/)'
      - '^github\.com/(?:golang/(?:protobuf|snappy|glog)|gogo/protobuf|klauspost/|json-iterator/|goccy/go-json|bytedance/sonic|ugorji/go|vmihailenco/msgpack|mitchellh/(?:mapstructure|copystructure|reflectwalk|hashstructure)|go-viper/mapstructure|cespare/xxhash|grafana/regexp|modern-go/|ebitengine/purego)'
      - '^github\.com/(?:sirupsen/logrus|rs/zerolog|go-kit/log|hashicorp/(?:go-hclog|(?:consul-net-rpc/)?go-msgpack|go-metrics|golang-lru)|armon/go-metrics|prometheus/client_golang|beorn7/perks)'
      - '^github\.com/(?:lib/pq|jackc/|go-sql-driver/|jmoiron/sqlx|mattn/go-sqlite3|redis/go-redis|go-redis/|gomodule/redigo|boltdb/bolt|coreos/bbolt)'

    framework:
      - '^(?:net/http(?:/httputil|/httptest|/internal/\w+)?|net/rpc(?:/jsonrpc)?|testing|golang\.org/x/net/http2(?:/h2c)?|golang\.org/x/sync/errgroup)\.'
      - '^(?:google\.golang\.org/grpc|connectrpc\.com/|go\.opentelemetry\.io/|go\.opencensus\.io/|k8s\.io/apimachinery/pkg/util/wait\.)'
      - '^github\.com/(?:grpc-ecosystem/|gin-gonic/|labstack/echo|go-chi/|gorilla/(?:mux|handlers)|julienschmidt/httprouter|emicklei/go-restful|valyala/fasthttp|gofiber/|urfave/negroni|twitchtv/twirp|soheilhy/cmux)'
      - '^github\.com/miekg/dns\.(?:\(\*(?:Server|ServeMux)\)|HandlerFunc)\.'
      - '^github\.com/(?:NYTimes/gziphandler|felixge/httpsnoop|rs/cors|hashicorp/go-cleanhttp|opentracing-contrib/|prometheus/client_golang/prometheus/promhttp\.Instrument)'
      - '^github\.com/(?:spf13/cobra|urfave/cli|mitchellh/cli|hashicorp/cli|oklog/run|robfig/cron|panjf2000/ants|sourcegraph/conc)'
      - '/net/rpc\.'

    entry:
      - '^net/http\.\(\*(?:conn\)\.serve|http2serverConn\)\.runHandler)$'
      - '^(?:golang\.org/x/net|net/http/internal)/http2\.\(\*serverConn\)\.runHandler$'
      - '(?:^|/)grpc\.\(\*Server\)\.(?:serveStreams\.func[\d.]+|handleStream|process(?:Unary|Streaming)RPC)$'
      - '(?:^|/)rpc\.\(\*(?:Server\)\.ServeRequest|service\)\.call)$'
      - '^github\.com/valyala/fasthttp\.\(\*Server\)\.serveConn$'
      - '^github\.com/miekg/dns\.\(\*Server\)\.serveDNS$'

    serving: ['\.Serve(?:HTTP|DNS)$', '/prometheus\.\(\*Registry\)\.Gather\.func1$']
    middleware: ['\.Serve(?:HTTP|DNS)$', '^main\.main$', '\.\(?\*?\w*(?:Interceptor|Middleware)\)?\.(?:Unary|Stream|Intercept|Handle|Wrap)\w*$']
    handler: ['\._\w+_\w+_Handler$']
    gc: ['^runtime\.(?:gcBgMarkWorker|gcAssistAlloc|gcDrain\w*|gcStart|gcMarkDone|gcMarkTermination|bgsweep|bgscavenge|sweepone|wbBufFlush|_GC)$']
    network: ['^net\.\(\*(?:netFD\)\.(?:[rR]ead|[wW]rite)\w*|TCPConn\)\.(?:readFrom|writeTo))$']

    echo:
      - '^net/http\.\(\*(?:connReader\)\.backgroundRead|persistConn\)\.writeLoop)$'
      - '^database/sql\.\(\*\w+\)\.awaitDone$'
      - '/internal/transport\.(?:\(\*http2\w+\)\.keepalive|[nN]ew(?:HTTP2Client|ServerTransport|HTTP2Server)\.func\d+)$'

    long_poll:
      - '[.a-z*](?:Watch|LongPoll|Subscri|Follow|Tail\b|Web[sS]ocket|Hijack|BlockingQuery|WaitForNotification|B[LR]Pop|XRead)'
      - '[.*/](?:watch|longPoll|subscri|follow|tail\b|websocket|blockingQuery|blockingRPC)'
      - '^(?!net/|golang\.org/x/net|google\.golang\.org/grpc|crypto/)[^ ]*(?:[.a-z*]Stream|\)\.stream)'
      - '/grpc\.\(\*Server\)\.processStreamingRPC$'
      - '\._Cfunc_\w*(?i:wait|poll|loop|run|main|read|next|recv|select|listen|dispatch|sleep)'

    cleanup: ['\)\.(?:[cC]lose|[sS]top|[sS]hutdown|GracefulStop|Drain|Flush|Terminate)$']
    test: ['^testing\.tRunner$']

    collector:
      - '^(?:net/http/pprof\.|runtime/pprof\.(?!Do$|SetGoroutineLabels|WithLabels|Labels)|runtime/trace\.(?:Start|Stop|\(\*traceMultiplexer)|expvar\.expvarHandler)'
      - '^runtime\.(?:ReadTrace|traceAdvance|traceStartReadCPU|\(\*traceAdvancerState\))'
      - '/promhttp\.HandlerFor|^github\.com/felixge/fgprof\.'
      - '/agent\.\(\*HTTP(?:Server|Handlers)\)\.(?:AgentMonitor|AgentMetrics|AgentMetricsStream|AgentHost|AgentPprofRequest|AgentHostRequest|MetricsRequest)$'
      - '/vault\.\(\*SystemBackend\)\.handle(?:Monitor|Pprof\w*|Metrics|HostInfo|InFlightRequestData)$'

  handles:
    HTTP client connection:
      kept_by: ['^net/http\.\(\*(?:persistConn\)\.(?:read|write)Loop|http2ClientConn\)\.readLoop)$', '/http2\.\(\*ClientConn\)\.readLoop$']
      opened_by: ['^net/http\.\(\*(?:Client\)\.do|Transport\)\.roundTrip)$']
    gRPC client connection:
      kept_by:
        - '^google\.golang\.org/grpc(?:/internal/grpcsync\.\(\*CallbackSerializer\)\.run|\.\(\*(?:ccBalancerWrapper\)\.watcher|addrConn\)\.(?:connect|resetTransport\w*)))$'
        - '^google\.golang\.org/grpc/internal/(?:transport\.(?:\(\*http2Client\)\.(?:reader|keepalive)|[nN]ewHTTP2Client\.func\d+)|resolver/dns\.\(\*dnsResolver\)\.watcher)$'
      opened_by: ['^google\.golang\.org/grpc\.(?:NewClient|Dial|DialContext)$']
    gRPC client stream:
      kept_by: ['^google\.golang\.org/grpc\.newClientStream(?:WithParams)?\.func\d+$']
      opened_by: ['^google\.golang\.org/grpc\.\(\*ClientConn\)\.NewStream$']
    database transaction:
      kept_by: ['^database/sql\.\(\*Tx\)\.awaitDone$']
      opened_by: ['^database/sql\.\(\*(?:DB|Conn)\)\.BeginTx$']
    database result:
      kept_by: ['^database/sql\.\(\*Rows\)\.awaitDone$']
      opened_by: ['^database/sql\.\(\*(?:DB|Stmt)\)\.QueryContext$']
    database pool:
      kept_by: ['^database/sql\.\(\*DB\)\.connection(?:Opener|Cleaner|Resetter)$']
      opened_by: ['^database/sql\.OpenDB$']

  waits:
    read lock: {frames: ['^sync\.\(\*RWMutex\)\.RLock$', '^\[sync\.RWMutex\.RLock']}
    write lock: {frames: ['^sync\.\(\*RWMutex\)\.Lock$', '^\[sync\.RWMutex\.Lock']}
    lock:
      frames: ['^(?:internal/)?sync\.\(\*Mutex\)\.Lock$', '^sync\.runtime_SemacquireMutex$', '^\[sync\.Mutex\.Lock',
               '^internal/poll\.\(\*fdMutex\)\.rwlock$']
    connection pool:
      frames:
        - '^database/sql\.\(\*DB\)\.conn$'
        - '/puddle(?:/v\d+)?\.\(\*Pool.*\)\.[aA]cquire$'
        - '/pool\.\(\*ConnPool\)\.waitTurn$'
        - '/(?:redigo/redis\.\(\*Pool\)\.(?:get|Get|GetContext|waitVacantConn)|topology\.\(\*pool\)\.checkOut)$'
    limiter: {frames: ['^golang\.org/x/(?:sync/semaphore\.\(\*Weighted\)\.Acquire|time/rate\.\(\*Limiter\)\.(?:WaitN|wait))$']}
    pool: {frames: ['\.\(?\*?\w*(?i:pool|semaphore|limiter)(?:\[.*\])?\)?\.(?:[aA]cquire\w*|[bB]orrow\w*|[gG]et(?:Conn\w*|Context)?)$']}
    request body: {frames: ['^net/http\.\(\*(?:body|http2requestBody)\)\.Read$']}
    response body: {frames: ['^net/http\.(?:\(\*bodyEOFSignal\)|http2transportResponseBody)\.Read$', '/http2\.transportResponseBody\.Read$']}
    flow control:
      frames: ['/transport\.\(\*writeQuota\)\.get$', '[./]\(?\*?(?:http2)?(?:clientStream\)\.awaitFlowControl|serverConn\)\.writeDataFromHandler)$']
    call to another service:
      frames:
        - '^net/http\.\(\*(?:Client\)\.do|Transport\)\.(?:roundTrip|dialConn)|persistConn\)\.roundTrip)$'
        - '/http2\.\(\*ClientConn\)\.[rR]oundTrip$'
        - '^(?:net\.\(\*(?:Dialer\)\.DialContext|Resolver\)\.lookup\w+)|net/rpc\.\(\*Client\)\.Call|google\.golang\.org/grpc\.invoke)$'
        - '^database/sql\.\(\*(?:DB|Tx|Stmt|Conn|Rows)\)\.(?:Query|Exec|Ping|Begin|Commit|Rollback|Prepare|Next)'
        - '/(?:pgx(?:/v\d+)?\.\(\*Conn\)\.(?:Query|Exec)|redis(?:/v\d+)?\.\(\*baseClient\)\.process|redigo/redis\.\(\*conn\)\.Do\w*|driver\.Operation\.Execute|fasthttp\.\(\*HostClient\)\.do)$'
    child process: {frames: ['^os(?:/exec\.\(\*Cmd|\.\(\*Process)\)\.Wait$']}
    new connection: {frames: ['^internal/poll\.\(\*FD\)\.Accept$', '^net\.\(\*(?:netFD\)\.accept|(?:TCP|Unix)Listener\)\.[aA]ccept\w*)$']}
    network write: {frames: ['^net\.\(\*(?:conn|netFD)\)\.(?:Write|writeBuffers)$']}
    network read: {frames: ['^net\.\(\*(?:conn|netFD)\)\.Read$', '^internal/poll\.runtime_pollWait$', '^\[IO wait']}
    disk: {frames: ['^os\.\(\*File\)\.(?:Sync|[wW]rite|WriteAt|ReadAt)$', '^syscall\.F(?:data)?sync$']}
    file system call:
      frames:
        - '^os\.(?:L?[sS]tat|OpenFile|Readlink|ReadDir|ReadFile|Remove(?:All)?|Rename|Mkdir(?:All)?|Chmod|L?[cC]hown|\(\*File\)\.(?:Stat|readdir|Truncate))$'
        - '^(?:syscall|golang\.org/x/sys/unix)\.(?:L?[sS]tat|Fstat(?:at)?|F?[sS]tatfs|Open(?:at)?|Mount|Unmount|Flock|FcntlFlock|Access|L?[gG]etxattr)$'
    file read: {frames: ['^os\.\(\*File\)\.Read$']}
    cgo call: {frames: ['^runtime\.cgocall$', '\._C2?func_\w+$']}
    system call: {frames: ['^syscall\.(?:Raw)?Syscall', '^\[syscall']}
    nil channel: {frames: ['^\[chan receive \(nil chan']}
    channel send: {frames: ['^runtime\.chansend1$', '^\[chan send']}
    channel receive: {frames: ['^runtime\.chanrecv[12]$', '^\[chan receive(?! \(nil)']}
    select: {frames: ['^runtime\.(?:selectgo|block)$', '^\[select']}
    condition: {frames: ['^sync\.\(\*Cond\)\.Wait$', '^\[sync\.Cond\.Wait']}
    wait group: {frames: ['^sync\.\(\*WaitGroup\)\.Wait$', '^\[sync\.WaitGroup\.Wait']}
    sleep: {frames: ['^time\.Sleep$', '^\[sleep']}
    iterator: {frames: ['^runtime\.coroswitch$', '^\[coroutine']}
    yield: {frames: ['^runtime\.Gosched$']}
    runtime event:
      frames: ['^runtime\.(?:notetsleepg|forcegchelper|bgsweep|bgscavenge|gcBgMarkWorker|runfinq|runFinalizers|runCleanups)$',
               '^os/signal\.signal_recv$', '^testing\.\(\*T\)\.(?:Parallel|Run)$']
    unknown: {frames: ['^\[unknown\]$', '^runtime\.gopark$']}

  work:
    compiling regular expressions: ['(?:^|/)regexp\.(?:Must)?[cC]ompile', '(?:^|/)regexp\.Match(?:String)?$', '^regexp/syntax\.']
    regular expressions: ['(?:^|/)regexp\.']
    JSON: ['^encoding/json[./]', '^github\.com/(?:json-iterator|goccy/go-json|bytedance/sonic)']
    encoding: ['^encoding/', '^(?:google\.golang\.org|github\.com/go(?:lang|go))/protobuf', '/codec\.', '[/.]yaml']
    connecting:
      - '^net\.\(\*(?:Dialer\)\.DialContext|sysDialer\)\.dial\w+|Resolver\)\.(?:lookupIP\w*|goLookup\w+|exchange|tryOneName))'
      - '^net/http\.\(\*Transport\)\.dialConn$'
    TLS: ['^crypto/tls\.\(\*Conn\)\.[hH]andshake']
    password hashing: ['^(?:golang\.org/x/)?crypto/(?:bcrypt|scrypt|argon2|pbkdf2|blowfish)\.']
    cryptography: ['^(?:golang\.org/x/)?crypto/(?!tls)', '^crypto/tls\.\(\*halfConn\)', '^math/big\.']
    compression: ['^compress/', '^github\.com/(?:klauspost/compress|golang/snappy)']
    logging: ['^log(?:/slog)?\.', '^(?:go\.uber\.org/zap|k8s\.io/klog|github\.com/(?:sirupsen/logrus|rs/zerolog|go-kit/log|hashicorp/go-hclog))']
    stack traces: ['^runtime(?:/debug)?\.(?:Stack|Callers?)$']
    reflection: ['^reflect\.(?!Value\.[cC]all$)', '^github\.com/(?:mitchellh/(?:mapstructure|copystructure|reflectwalk|hashstructure)|go-viper/mapstructure)']
    sorting: ['^(?:sort\.|slices\.Sort)']
    formatting: ['^(?:fmt|strconv|(?:text|html)/template)\.']
    calls to another service: ['^net/http\.\(\*(?:Client\)\.do|Transport\)\.roundTrip)$', '^google\.golang\.org/grpc\.invoke$']
    system calls: ['^syscall\.', '^golang\.org/x/sys/']
    polling: ['^runtime\.(?:selectgo|selectnb\w+|chanrecv[12]?|chansend1?)$', '^time\.(?:Now|Since|Until|After|NewTimer)$', '^context\.\(\*\w+\)\.(?:Done|Err)$', '^sync/atomic\.']
    yielding: ['^runtime\.(?:Gosched|gosched_m)$']
    locking: ['^(?:internal/)?sync\.\(\*(?:RW)?Mutex\)\.']
    allocating and copying: ['^runtime\.(?:mallocgc\w*|newobject|makeslice|growslice|makemap|concatstring\w+|memmove|slicebytetostring|stringtoslicebyte)$']
