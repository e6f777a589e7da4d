/* The `ls` view: a bundle's targets, the format of each file, and which files were not used and why. */
#pragma once

#include "views/display.h"

void file_list_print(const struct display *display, const struct bundle *bundle);

/* Prints "path<TAB>size<TAB>target<TAB>time<TAB>format<TAB>content<TAB>note" for every file. */
void file_list_print_tsv(const struct display *display, const struct bundle *bundle);
