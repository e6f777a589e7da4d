# Java, Kotlin and Scala, as thread dumps and a JVM's perf map name them. async-profiler writes "/" between packages.
frames:
  language: java
  roles:
    runtime:
      - '^(?:jdk[./]internal[./](?:misc|reflect|vm)|sun[./](?:misc|reflect)|java[./]lang[./](?:invoke|reflect)|java[./]util[./]concurrent[./]locks)[./]'
      - '^java[./]lang[./](?:Object|Thread|VirtualThread)[.$]'
      - '\$\$Lambda|\$Proxy\d+\.|\$\$(?:EnhancerBy|FastClassBy|SpringCGLIB)|\.access\$\d+$'
    library:
      - '^(?:java|javax|jakarta|jdk|sun|com[./]sun|kotlin|kotlinx|groovy|clojure[./]lang)[./]'
      - '^scala[./](?!tools)'
      - '^(?:ch[./]qos|org[./](?:slf4j|hibernate|postgresql|mariadb|json|yaml|codehaus|bouncycastle|mindrot|jboss[./]logmanager)|okhttp3|okio|feign|retrofit2|redis[./]clients|oracle[./](?:jdbc|net))[./]'
      - '^org[./]apache[./](?:commons|http|hc|log4j|logging|juli|ibatis|tomcat[./](?:jdbc|dbcp))[./]'
      - '^com[./](?:google[./](?:common|gson|protobuf)|fasterxml|zaxxer|mysql|mchange|alibaba[./](?:druid|fastjson\w*)|mongodb|microsoft[./]sqlserver|github[./]benmanes)[./]'
    framework:
      - '^java[./]util[./](?:concurrent[./](?:ThreadPoolExecutor|ScheduledThreadPoolExecutor|ForkJoin\w+|FutureTask|Executors)|Timer(?:Thread)?)[.$]'
      - '^(?:(?:javax|jakarta)[./]servlet|(?:com[./])?sun[./]net[./]httpserver|akka|reactor|winstone)[./]'
      - '^org[./](?:apache[./](?:catalina|coyote|tomcat(?![./](?:jdbc|dbcp))|jasper|pekko|maven[./]surefire)|eclipse[./]jetty|mortbay|springframework|glassfish|jboss|junit|testng|xnio)[./]'
      - '^io[./](?:netty|undertow|grpc|vertx|quarkus|micronaut|micrometer|opentelemetry)[./]'
    entry:
      - '^org[./]apache[./]catalina[./]connector[./]CoyoteAdapter\.service$'
      - '^org[./]eclipse[./]jetty[./]server[./]Server\.handle$'
      - '^io[./]undertow[./]server[./]Connectors\.executeRootHandler$'
      - '^sun[./]net[./]httpserver[./]ServerImpl\$Exchange\.run$'
    serving: ['^(?:javax|jakarta)[./]servlet[./]http[./]HttpServlet\.service$', '^io[./]grpc[./]stub[./]ServerCalls\$']
    middleware: ['\.(?:doFilter(?:Internal)?|do(?:Get|Post|Put|Delete)|intercept|invoke|proceed|main|run|call)$']
    network: ['^(?:sun[./]nio[./]ch[./](?:SocketChannelImpl|NioSocketImpl)|java[./]net[./]Socket(?:In|Out)putStream)\.(?:read|write)']
    long_poll: ['\.(?:watch|longPoll|subscribe|follow|blpop|brpop|getNotifications)\w*$', 'Watch(?:Service|er)\.']
    cleanup: ['\.(?:close|stop|shutdown|destroy)$']

  waits:
    read lock: {frames: ['locks[./](?:ReentrantReadWriteLock\$ReadLock\.lock|StampedLock\.readLock)']}
    write lock: {frames: ['locks[./](?:ReentrantReadWriteLock\$WriteLock\.lock|StampedLock\.writeLock)']}
    lock: {frames: ['^\[BLOCKED', 'locks[./]ReentrantLock\.lock']}
    connection pool:
      frames:
        - '(?:HikariPool\.getConnection|ObjectPool\.borrowObject|jdbc[./]pool[./]ConnectionPool\.borrowConnection|DruidDataSource\.getConnectionInternal)$'
        - '(?:BasicResourcePool\.awaitAvailable|AbstractConnPool\.getPoolEntryBlocking|ClientConnectionManager(?:\$\d+)?\.(?:leaseConnection|get))$'
    pool: {frames: ['\w*(?:Pool|Limiter)\.(?:acquire|borrow|lease|getConnection)\w*$']}
    request body: {frames: ['(?:CoyoteInputStream|server[./]HttpInput)\.read$']}
    call to another service:
      frames:
        - '^(?:sun[./]net[./]www[./]protocol[./]http[./]HttpURLConnection\.getInputStream|jdk[./]internal[./]net[./]http[./]HttpClientImpl\.send|java[./]net[./](?:Socket\.connect|InetAddress\.getAllByName))$'
        - '(?:HttpRequestExecutor\.execute|RealCall\.execute|ClientCalls\.blockingUnaryCall|jedis[./]Connection\.(?:executeCommand|readProtocol\w*))$'
        - '^(?:org[./](?:postgresql|mariadb)|com[./](?:mysql|microsoft[./]sqlserver)|oracle[./]jdbc)[./].*\.(?:execute\w*|commit|next)$'
    child process: {frames: ['Process(?:Handle)?Impl\.waitFor', 'UNIXProcess\.waitFor']}
    new connection: {frames: ['(?:ServerSocket(?:ChannelImpl)?|ch[./]Net)\.accept$']}
    network write: {frames: ['(?:SocketOutputStream|NioSocketImpl)\.write$']}
    network read:
      frames: ['(?:SocketInputStream|NioSocketImpl|SocketChannelImpl)\.read$', 'Datagram(?:Socket|ChannelImpl)\.(?:blocking)?[rR]eceive$',
               'SelectorImpl\.(?:select|lockAndDoSelect)$', '(?:epoll[./]Native\.epollWait|ch[./]EPoll\.wait)']
    disk: {frames: ['(?:FileOutputStream\.write(?:Bytes)?|FileChannelImpl\.(?:force|write)|FileDescriptor\.sync)$']}
    file system call: {frames: ['^(?:sun[./]nio[./]fs[./]UnixNativeDispatcher|java[./]io[./]UnixFileSystem)\.(?!read$)', 'File(?:In|Out)putStream\.open$']}
    file read: {frames: ['FileInputStream\.read(?:Bytes)?$', 'LinuxWatchService\.poll$']}
    full queue: {frames: ['concurrent[./]\w*(?:BlockingQueue|BlockingDeque|SynchronousQueue)\.put\w*$']}
    queue: {frames: ['concurrent[./][\w$]*(?:Queue|Deque)\.(?:take|poll)\w*$']}
    semaphore: {frames: ['concurrent[./]Semaphore\.(?:acquire|tryAcquire)']}
    wait group: {frames: ['concurrent[./](?:(?:FutureTask|CompletableFuture|ForkJoinTask)\.(?:get|join)|(?:CountDownLatch|CyclicBarrier)\.await)$', 'lang[./]Thread\.join$']}
    condition: {frames: ['^\[(?:TIMED_)?WAITING(?! \(sleeping)', 'lang[./]Object\.wait0?$', 'Unsafe\.park$']}
    sleep: {frames: ['lang[./]Thread\.sleep']}
    runtime event: {frames: ['lang[./]ref[./](?:Reference|ReferenceQueue)\.(?:waitForReferencePendingList|remove)$']}

  work:
    throwing exceptions: ['lang[./]Throwable\.(?:fillInStackTrace|<init>)$']
    compiling regular expressions: ['regex[./]Pattern\.compile$']
    regular expressions: ['util[./]regex[./]']
    JSON: ['^com[./](?:fasterxml[./]jackson|google[./]gson)[./]']
    TLS: ['^sun[./]security[./]ssl[./]\w*Handshake']
    password hashing: ['\bBCrypt\.', 'PBKDF2KeyImpl\.']
    compression: ['^java[./]util[./]zip[./]']
    logging: ['^(?:ch[./]qos|org[./](?:slf4j|apache[./](?:log4j|logging|juli))|java[./]util[./]logging)[./]']
    sorting: ['^java[./]util[./](?:Arrays|Collections|ArrayList)\.sort$']
