cprof-triage(1) "cprof @VERSION@"

# NAME

cprof-triage - say what is wrong with a service, what is to blame, and what to do next

# SYNOPSIS

@SYNOPSIS@

cprof-triage COMMAND INPUT… [OPTION…]

# DESCRIPTION

*cprof-triage* reads a bundle and prints its findings, with the likeliest root
cause first. Each has the function to blame, the evidence and the next step.
Its commands show the profiles, goroutines, metrics and logs behind them.

_INPUT_ is a bundle of *cprof-debug*(1) or of a vendor's own command, an
unpacked folder, a single profile or dump, or *-* for standard input. Its
content decides what it is. Loose files that are given together count as one
bundle.

@EXAMPLES@

# OPTIONS

@OPTIONS@
*--help*
	show one screen of help; after a command, its own

# COMMANDS

@COMMANDS@

# ENVIRONMENT

*CPROF_RULES*
	A team's rule files and folders, with colons between them. Without it, those
	in _/etc/cprof/rules_ and _~/.config/cprof/rules_ are loaded.

# EXIT STATUS

*0*
	The input was triaged.

*1*
	The verdict reached *--fail-on*.

*2*
	The usage was wrong, or an input held nothing readable.

# SEE ALSO

*cprof-debug*(1). The manual is installed in _share/doc/cprof/docs_: begin with
_reports.md_ and _digging-in.md_.
