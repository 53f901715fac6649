/* Writing HTML, SVG and CSV, so that users' names stay text. */
#ifndef CLI_REPORT_MARKUP_H
#define CLI_REPORT_MARKUP_H

#include "../files.h"

#define PAGE_OPENING                                                                               \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"                      \
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"

#define SVG_OPENING "<svg class=\"e2c\" xmlns=\"http://www.w3.org/2000/svg\" "

/* For element content and quoted attributes. Bytes that XML forbids become U+FFFD. */
void put_text(FILE *out, const char *text);

/* `<tag>text</tag>`. The tag may carry attributes, as in `td class="name"`. */
void put_element(FILE *out, const char *tag, const char *text);

/* Such an element for each text of an array. */
void put_texts(FILE *out, const char *tag, const json_t *texts);

/* A link to a file at a relative path. */
void put_link(FILE *out, const char *target, const char *text);

/* A quoted field that a spreadsheet will not take for a formula. */
void put_csv_text(FILE *out, const char *text);

/* A JSON member, whatever the file held: an empty text or NaN if it is of another type. */
const char *text_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);

/* A page that needs no other file. */
void page_begin(FILE *out, const char *title, const char *subtitle);
void page_end(FILE *out);

#endif
