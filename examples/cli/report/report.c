/* `e2c report`. */
#include "report.h"

#include "../command.h"
#include "../run.h"
#include "markup.h"
#include "page.h"

#include <ctype.h>
#include <stdlib.h>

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

path page_asset(page *self, const char *stem, const char *extension, const char *content) {
    field slug = slug_of(stem);
    path name = path_of(ASSETS_DIRECTORY "/%s.%s", slug.text, extension);
    for (int copy = 2; json_object_get(self->assets, name.text); copy++)
        name = path_of(ASSETS_DIRECTORY "/%s-%d.%s", slug.text, copy, extension);
    json_object_set_new(self->assets, name.text, json_true());
    if (self->result == DONE)
        self->result = make_directory(path_in(self->directory, ASSETS_DIRECTORY).text);
    if (self->result == DONE)
        self->result = write_file(path_in(self->directory, name.text).text, content, false);
    return name;
}

void page_figure(page *self, draft *svg, const char *stem, const char *caption) {
    char *text = draft_close(svg);
    fprintf(self->out, "<figure>%s<figcaption>", text);
    put_text(self->out, caption);
    fputc(' ', self->out);
    put_link(self->out, page_asset(self, stem, "svg", text).text, "SVG");
    fputs("</figcaption></figure>\n", self->out);
    free(text);
}

static outcome write_page(const study *found, const json_t *result, bool single) {
    page self = {.directory = found->directory, .assets = json_object()};
    self.out = draft_open(&self.html);
    if (single)
        put_run_page(&self, found, result);
    else
        put_study_page(&self, found);
    page_end(self.out);
    json_decref(self.assets);
    if (self.result == DONE)
        return draft_save(&self.html, path_in(found->directory, REPORT_FILE).text);
    free(draft_close(&self.html));
    return self.result;
}

outcome report_write(const char *directory) {
    if (!is_directory(directory))
        return fail(BAD_INPUT, "%s is not a directory", directory);
    if (refuse_foreign_file(directory, REPORT_FILE, PAGE_OPENING) != DONE)
        return BAD_INPUT;
    json_t *result = NULL;
    if (holds(directory, RESULT_FILE) &&
        read_json(&result, path_in(directory, RESULT_FILE).text) != DONE)
        return BAD_INPUT;
    study found;
    study_read(&found, directory);
    bool single = result || holds(directory, METRICS_FILE);
    outcome written = single || found.run_count
                          ? write_page(&found, result, single)
                          : fail(BAD_INPUT, "%s holds no finished run", directory);
    if (written == DONE)
        say("Report: %s\n", path_in(directory, REPORT_FILE).text);
    study_free(&found);
    json_decref(result);
    return written;
}

static outcome run_report(const arguments *given) {
    return report_write(given->operands[0]);
}

const command report_command = {
    .name = "report",
    .run = run_report,
    .operands = {"DIR"},
    .summary = "Write one offline page on a run, a sweep, or a directory of sweeps.",
};
