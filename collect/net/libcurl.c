#include "net/libcurl.h"

#include <strings.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/vec.h"

#if CURL_AT_LEAST_VERSION(7, 77, 0)

void libcurl_set_pem(CURL *easy, CURLoption file_option, const char *pem) {
    if (!pem)
        return;
    struct curl_blob blob = {(void *)pem, strlen(pem), CURL_BLOB_COPY};
    if (file_option == CURLOPT_CAINFO)
        curl_easy_setopt(easy, CURLOPT_CAINFO_BLOB, &blob);
    else if (file_option == CURLOPT_SSLCERT)
        curl_easy_setopt(easy, CURLOPT_SSLCERT_BLOB, &blob);
    else
        curl_easy_setopt(easy, CURLOPT_SSLKEY_BLOB, &blob);
}

#else

struct pem_file {
    char *pem;
    int fd;
};

/* Returns a file in memory that holds `pem`, or -1. libcurl compares file names to decide whether it can reuse a
 * connection, so each text has one file, which stays open. */
static int open_pem_file(const char *pem) {
    static VEC(struct pem_file) files;
    vec_each(file, &files)
        if (strcmp(file->pem, pem) == 0)
            return file->fd;

    int fd = memfd_create("pem", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    if (write(fd, pem, strlen(pem)) != (ssize_t)strlen(pem)) {
        close(fd);
        return -1;
    }
    vec_push(&files, ((struct pem_file){xstrdup(pem), fd}));
    return fd;
}

void libcurl_set_pem(CURL *easy, CURLoption file_option, const char *pem) {
    if (!pem)
        return;
    /* With -1 no such file exists, and the request fails. */
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", open_pem_file(pem));
    curl_easy_setopt(easy, file_option, path);
}

#endif

CURLcode libcurl_result(CURLcode result) {
    /* Since 7.62 these are two names for one code. */
    if (result == CURLE_SSL_CACERT)
        return CURLE_PEER_FAILED_VERIFICATION;
    return result;
}

void libcurl_parse_retry_after(struct bytes header, int64_t *seconds) {
    static const char name[] = "Retry-After:";
    if (header.length < strlen(name) || strncasecmp(header.data, name, strlen(name)) != 0)
        return;
    struct bytes value = bytes_trim(bytes_skip(header, strlen(name)));
    int64_t delay = 0;
    if (!bytes_to_int(value, &delay)) {
        AUTO_FREE char *date = bytes_dup(value);
        delay = curl_getdate(date, NULL) - time(NULL);
    }
    *seconds = MAX(delay, 0);
}
