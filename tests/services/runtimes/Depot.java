package com.example.depot;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** A servlet on Jetty with a fault behind each path but /stock. It prints its address. Usage: Depot [CARRIER_URL] */
public class Depot extends HttpServlet {
    private final Object shelves = new Object();
    private final Object orders = new Object();
    private final List<Object[]> archive = new ArrayList<>();
    private final GenericObjectPool<Object> scanners = new GenericObjectPool<>(new ScannerFactory());
    private final String carrierUrl;
    private volatile Object lastReport;

    static class ScannerFactory extends BasePooledObjectFactory<Object> {
        public Object create() {
            return new Object();
        }

        public PooledObject<Object> wrap(Object scanner) {
            return new DefaultPooledObject<>(scanner);
        }
    }

    Depot(String carrierUrl) {
        this.carrierUrl = carrierUrl;
        scanners.setMaxTotal(2);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Object reply = "ok";
        try {
            switch (request.getRequestURI()) {
                case "/restock" -> restock();
                case "/reserve" -> reserve();
                case "/ledger" -> appendToLedger();
                case "/scan" -> scanParcel();
                case "/quote" -> askCarrier();
                case "/route" -> reply = planRoute();
                case "/fill" -> fillArchive();
                case "/report" -> writeReport();
                default -> { }
            }
        } catch (Exception | OutOfMemoryError error) {
            reply = "failed";
        }
        response.getWriter().print(reply);
        response.flushBuffer();
    }

    private void restock() throws InterruptedException {
        synchronized (shelves) {
            Thread.sleep(100);
            synchronized (orders) {
                lastReport = null;
            }
        }
    }

    private void reserve() throws InterruptedException {
        synchronized (orders) {
            Thread.sleep(100);
            synchronized (shelves) {
                lastReport = null;
            }
        }
    }

    private synchronized void appendToLedger() throws InterruptedException {
        Thread.sleep(50);
    }

    private void scanParcel() throws Exception {
        Object scanner = scanners.borrowObject();
        try {
            Thread.sleep(200);
        } finally {
            scanners.returnObject(scanner);
        }
    }

    private void askCarrier() throws IOException {
        URLConnection call = URI.create(carrierUrl).toURL().openConnection();
        call.setReadTimeout(20000);
        try (InputStream body = call.getInputStream()) {
            body.readAllBytes();
        }
    }

    /** Most of its time is in the class library, so only unwinding leads to it. */
    private int planRoute() {
        TreeMap<Integer, Integer> stops = new TreeMap<>();
        for (int i = 0; i < 200000; i++) {
            stops.put(i * 31 % 127, i % 100);
        }
        return stops.size();
    }

    /** Keeps all but a little of the heap. */
    private void fillArchive() {
        try {
            while (true) {
                Object[] page = new Object[1000];
                for (int i = 0; i < page.length; i++) {
                    page[i] = new int[2];
                }
                archive.add(page);
            }
        } catch (OutOfMemoryError full) {
            for (int spare = archive.size() / 25; spare > 0; spare--) {
                archive.remove(archive.size() - 1);
            }
        }
    }

    private void writeReport() {
        for (int i = 0; i < 2000; i++) {
            lastReport = new byte[4096];
        }
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server();
        ServerConnector connector = new ServerConnector(server);
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        ServletContextHandler context = new ServletContextHandler();
        context.addServlet(new ServletHolder(new Depot(args.length > 0 ? args[0] : "")), "/*");
        server.setHandler(context);
        server.start();
        System.out.println("127.0.0.1:" + connector.getLocalPort());
        server.join();
    }
}
