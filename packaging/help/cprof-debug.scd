cprof-debug(1) "cprof @VERSION@"

# NAME

cprof-debug - collect profiles, metrics and logs from a running service into one bundle

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*cprof-debug* takes profiles, metrics, logs and the state of the host from a
running service, masks the secrets in them, and writes one file for
*cprof-triage*(1) to read. It prints that file's path.

_TARGET_ is _host:port_, a URL or _unix:///path_, and the product behind it is
detected. A process that serves no profiles is named with *--pid* or *--name*, or started
as _COMMAND_. With no target, it tries the variables below, then the products'
usual ports on loopback, and else collects this machine alone.

Ctrl-C or SIGTERM ends the collection with a valid bundle. After a crash, the
folder _OUTPUT.partial_ holds all that had arrived, and can be triaged.

# OPTIONS

An option may be written with one dash too, as *consul debug* takes them.

@OPTIONS@

# COMMANDS

@COMMANDS@

# ENVIRONMENT

*CPROF_TARGET*, *CONSUL_HTTP_ADDR*, *VAULT_ADDR*, *NOMAD_ADDR*
	The target, where none is given.

*CPROF_TOKEN*, *CPROF_BASIC_AUTH*
	The token, or _USER:PASSWORD_. Each product's own variables for its token
	and for TLS are read too.

# FILES

_/var/cache/cprof_, _~/.cache/cprof_
	A copy of the allocation sampler that is loaded into _COMMAND_.

# EXIT STATUS

*0*
	The bundle is complete.

*1*
	A bundle was written, but something in it failed or was refused.

*2*
	There is no bundle.

# EXAMPLES

@EXAMPLES@

# SEE ALSO

*cprof-triage*(1). The manual is installed in _share/doc/cprof/docs_: begin with
_collecting.md_.
