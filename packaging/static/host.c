/* What a static program must do differently to run on any Linux. `link` puts these functions in the place of the
 * libraries' own. */
#include <curl/curl.h>
#include <nss.h>
#include <stdlib.h>
#include <unistd.h>

CURL *host_easy_init(void) __asm__("__wrap_curl_easy_init");
CURL *libcurl_easy_init(void) __asm__("__real_curl_easy_init");
void *host_load_module(const char *name, int mode) __asm__("__wrap___libc_dlopen_mode");
void *host_unsupported(void);

static const char *const ca_stores[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Alpine, Arch */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* Red Hat, Amazon Linux */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem",
};

static const char *find_ca_store(void) {
    const char *chosen = getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return chosen;
    for (size_t i = 0; i < sizeof ca_stores / sizeof *ca_stores; i++)
        if (access(ca_stores[i], R_OK) == 0)
            return ca_stores[i];
    return NULL;
}

/* libcurl knows only the store of the system that it was built for. */
CURL *host_easy_init(void) {
    CURL *easy = libcurl_easy_init();
    if (easy)
        curl_easy_setopt(easy, CURLOPT_CAINFO, find_ca_store());
    return easy;
}

/* glibc would load the host's modules for names and character sets, and with them a second glibc of another version. */
void *host_load_module(const char *name, int mode) {
    (void)name;
    (void)mode;
    return NULL;
}

/* These two are built in, whatever nsswitch.conf names. */
__attribute__((constructor)) static void choose_name_services(void) {
    __nss_configure_lookup("hosts", "files dns");
}

/* It replaces libdw's disassemblers, which are never called, and its support for other processors, for which NULL
 * means that there is none. That saves space. */
void *host_unsupported(void) {
    return NULL;
}
