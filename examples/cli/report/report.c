/* `e2c report`. */
#include "report.h"

#include "../command.h"
#include "../run.h"
#include "markup.h"
#include "page.h"

#include <stdlib.h>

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
    if (self.result == DONE)
        page_remove_stale_assets(&self);
    json_decref(self.assets);
    if (self.result == DONE)
        return draft_save(&self.html, path_in(found->directory, REPORT_FILE).text);
    free(draft_close(&self.html));
    return self.result;
}

outcome report_write(const char *directory) {
    if (!is_directory(directory))
        return fail(BAD_INPUT, "%s is not a directory", directory);
    if (refuse_foreign_file(path_in(directory, REPORT_FILE).text, PAGE_OPENING) != DONE)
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
                          : fail(BAD_INPUT, "%s holds no finished run or evaluation", directory);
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
    .summary = "Write one offline page on a run, an evaluation, or a directory of them.",
};
