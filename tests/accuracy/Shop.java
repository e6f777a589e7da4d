import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.logging.Logger;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** A servlet on Jetty that calls another service with no timeout. Usage: Shop PORT BACKEND_URL */
public class Shop extends HttpServlet {
    private static final Logger LOG = Logger.getLogger("shop");
    private final ReentrantReadWriteLock pricesLock = new ReentrantReadWriteLock();
    private final String backend;
    private String prices = "";

    Shop(String backend) {
        this.backend = backend;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String reply = switch (request.getRequestURI()) {
            case "/price" -> lookUpPrice();
            case "/shipping" -> quoteShipping();
            case "/order" -> placeOrder(request.getHeader("User-Agent"));
            default -> "ok";
        };
        response.getWriter().println(reply);
    }

    private String lookUpPrice() {
        pricesLock.readLock().lock();
        try {
            return prices;
        } finally {
            pricesLock.readLock().unlock();
        }
    }

    private void reloadPrices() {
        pricesLock.writeLock().lock();
        try {
            prices = fetch("/prices");
        } catch (IOException error) {
            LOG.warning("cannot reload prices: " + error);
        } finally {
            pricesLock.writeLock().unlock();
        }
    }

    private String quoteShipping() throws IOException {
        return fetch("/rates");
    }

    private String placeOrder(String client) {
        LOG.info("order from " + client);
        return "placed";
    }

    private String fetch(String path) throws IOException {
        try (InputStream body = new URL(backend + path).openStream()) {
            return new String(body.readAllBytes());
        }
    }

    public static void main(String[] args) throws Exception {
        Shop shop = new Shop(args[1]);
        Executors.newScheduledThreadPool(2).scheduleWithFixedDelay(shop::reloadPrices, 0, 10, TimeUnit.SECONDS);

        Server server = new Server(new QueuedThreadPool(100, 30));
        ServerConnector connector = new ServerConnector(server);
        connector.setHost("127.0.0.1");
        connector.setPort(Integer.parseInt(args[0]));
        server.addConnector(connector);
        ServletContextHandler context = new ServletContextHandler();
        context.addServlet(new ServletHolder(shop), "/*");
        server.setHandler(context);
        server.start();
        server.join();
    }
}
