/* The files in the directory `report`, which may hold some of the user's too. */
#include "../run.h"
#include "markup.h"
#include "page.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_STEM = 120 };

/* Letters, digits and dots, with one dash for whatever lies between them. */
static field slug_of(const char *text) {
    field slug = {""};
    size_t length = 0;
    for (bool gap = false; *text && length < LONGEST_STEM; text++) {
        bool plain = isalnum((unsigned char)*text) || (*text == '.' && length);
        if (plain && gap && length)
            slug.text[length++] = '-';
        if (plain)
            slug.text[length++] = *text;
        gap = !plain;
    }
    return slug;
}

static bool is_users(const page *self, const char *name) {
    return is_foreign_file(path_in(self->directory, name).text,
                           has_suffix(name, ".csv") ? TABLE_OPENING : SVG_OPENING);
}

path page_asset(page *self, const char *stem, const char *extension, const char *content) {
    field slug = slug_of(stem);
    path name = path_of(ASSETS_DIRECTORY "/%s.%s", slug.text, extension);
    for (int copy = 2; json_object_get(self->assets, name.text) || is_users(self, name.text);
         copy++)
        name = path_of(ASSETS_DIRECTORY "/%s-%d.%s", slug.text, copy, extension);
    json_object_set_new(self->assets, name.text, json_true());
    if (self->result == DONE)
        self->result = make_directory(path_in(self->directory, ASSETS_DIRECTORY).text);
    if (self->result == DONE)
        self->result = write_file(path_in(self->directory, name.text).text, content, false);
    return name;
}

void page_remove_stale_assets(const page *self) {
    static const char link[] = "<a href=\"";
    FILE *earlier = fopen(path_in(self->directory, REPORT_FILE).text, "re");
    if (!earlier)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, earlier) > 0;) {
        for (const char *at = line; (at = strstr(at, link));) {
            at += strlen(link);
            path name = path_of("%.*s", (int)strcspn(at, "\""), at);
            if (fnmatch(ASSETS_DIRECTORY "/*.svg", name.text, FNM_PATHNAME) == 0 &&
                !json_object_get(self->assets, name.text) && !is_users(self, name.text))
                unlink(path_in(self->directory, name.text).text);
        }
    }
    free(line);
    fclose(earlier);
}
