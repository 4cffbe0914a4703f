/* What a search found, for programs and for a browser. */
#pragma once

#include "cli/search/workbench.h"

/* With details, the best candidates also have their code and pictures. It is safe within a page's script element. */
void print_results_as_json(Text *text, const Workbench *bench, bool with_details);

void print_results_as_page(Text *text, const Workbench *bench);

/* As JSON: columns of lines from one height between 0 and 1 to another. */
void print_data_flow(Text *text, const Term *finished, const Program *program);
