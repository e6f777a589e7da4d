/* What a bundle holds: its targets, what each file was taken for, and what was not used and why. */
#pragma once

#include "views/display.h"

void file_list_print(const struct display *display, const struct bundle *bundle);

/* "path<TAB>size<TAB>target<TAB>time<TAB>format<TAB>content<TAB>note" for every file. */
void file_list_print_tsv(const struct display *display, const struct bundle *bundle);
