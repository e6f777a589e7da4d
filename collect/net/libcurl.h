/* The parts of libcurl that differ between version 7.61, which RHEL 8 has, and the newest. */
#pragma once

#include <curl/curl.h>

#include "base/bytes.h"

/* Passes PEM text for CURLOPT_CAINFO, CURLOPT_SSLCERT or CURLOPT_SSLKEY, which take a file name. The text never
 * reaches a disk. If `pem` is NULL, the option is left as it is. */
void libcurl_set_pem(CURL *easy, CURLoption file_option, const char *pem);

/* Returns `result` as current versions report it: an untrusted certificate is CURLE_PEER_FAILED_VERIFICATION. */
CURLcode libcurl_result(CURLcode result);

/* If `header` is a Retry-After line, stores its delay in `seconds`. */
void libcurl_parse_retry_after(struct bytes header, int64_t *seconds);
