#include "storage/archive_state.h"

#include "base/error.h"
#include "platform/locale.h"
#include "storage/json_text.h"
#include "system/number.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {[TENSOR_U8] = {"U8", 1},
             [TENSOR_U32] = {"U32", 4},
             [TENSOR_U64] = {"U64", 8},
             [TENSOR_F32] = {"F32", 4},
             [TENSOR_F64] = {"F64", 8}};

typedef struct tensor {
    const char *name;
    tensor_type type;
    size_t rows, columns, size; /* The size is in bytes. */
    void *data;
} tensor;

e2c_status archive_out_of_memory(archive *self) {
    if (self->memory.status == E2C_OK)
        self->memory.status = FAIL(E2C_ERROR_MEMORY, "out of memory for a file's header");
    return self->memory.status;
}

e2c_status archive_create(archive **created, const arena *like) {
    *created = NULL;
    archive *self = arena_object(sizeof *self, &like->hooks, like->limit);
    if (!self)
        return E2C_ERROR_MEMORY;
    self->end = &self->first;
    self->format = ARCHIVE_FORMAT[0] - '0';
    self->header = json_pack("{s:{s:s, s:s}}", ARCHIVE_METADATA, ARCHIVE_FORMAT_KEY, ARCHIVE_FORMAT,
                             ARCHIVE_CHECKSUM_KEY, ARCHIVE_BLANK_CHECKSUM);
    e2c_status status = self->header ? E2C_OK : archive_out_of_memory(self);
    if (status == E2C_OK)
        *created = self;
    else
        archive_destroy(self);
    return status;
}

void archive_destroy(archive *self) {
    if (!self)
        return;
    json_decref(self->header);
    arena_release(&self->memory);
}

void archive_set_mode(archive *self, archive_mode mode) {
    self->mode = mode;
}

archive_mode archive_get_mode(const archive *self) {
    return self->mode;
}

e2c_status archive_status(const archive *self) {
    return self->memory.status;
}

size_t archive_width(tensor_type type) {
    return types[type].size;
}

static json_t *describe(const tensor *given) {
    json_int_t rows = (json_int_t)given->rows, columns = (json_int_t)given->columns;
    return json_pack(columns ? "{s:s, s:[I, I]}" : "{s:s, s:[I]}", "dtype", types[given->type].name,
                     "shape", rows, columns);
}

static e2c_status stage(archive *self, const tensor *given) {
    if (json_object_get(self->header, given->name))
        return self->data ? E2C_OK
                          : FAIL(E2C_ERROR_STATE, "the tensor `%s` is written twice", given->name);
    size_t padded = given->size < SIZE_MAX / 2 ? sizeof(staged) + given->size : SIZE_MAX;
    staged *copy = arena_array(&self->memory, padded, 1);
    if (!copy)
        return self->memory.status;
    *copy = (staged){NULL, describe(given), types[given->type].size, given->size};
    if (json_object_set_new(self->header, given->name, copy->description) != 0)
        return archive_out_of_memory(self);
    if (given->size > 0)
        memcpy(copy->bytes, given->data, given->size);
    *self->end = copy;
    self->end = &copy->next;
    return E2C_OK;
}

/* SIZE_MAX if there is no such number. */
static size_t size_at(const json_t *array, size_t index) {
    const json_t *number = json_array_get(array, index);
    return json_is_integer(number) && json_integer_value(number) >= 0
               ? (size_t)json_integer_value(number)
               : SIZE_MAX;
}

typedef struct shape_text {
    char text[48];
} shape_text;

static shape_text format_shape(size_t rank, size_t rows, size_t columns) {
    shape_text out = {"of another rank"};
    if (rank == 1)
        snprintf(out.text, sizeof out.text, "[%zu]", rows);
    else if (rank == 2)
        snprintf(out.text, sizeof out.text, "[%zu, %zu]", rows, columns);
    return out;
}

static e2c_status check_description(const json_t *description, const tensor *wanted) {
    const char *type = json_string_value(json_object_get(description, "dtype"));
    const json_t *shape = json_object_get(description, "shape");
    shape_text found = format_shape(json_array_size(shape), size_at(shape, 0), size_at(shape, 1));
    shape_text expected = format_shape(wanted->columns ? 2 : 1, wanted->rows, wanted->columns);
    if (type && strcmp(type, types[wanted->type].name) == 0 && !strcmp(found.text, expected.text))
        return E2C_OK;
    return FAIL(E2C_ERROR_FORMAT, "the tensor `%s`: expected %s %s, found %s %s", wanted->name,
                types[wanted->type].name, expected.text, type ? type : "no type", found.text);
}

bool archive_locate(extent *place, const archive *self, const json_t *description) {
    const json_t *offsets = json_object_get(description, "data_offsets");
    *place = (extent){size_at(offsets, 0), size_at(offsets, 1)};
    return place->start <= place->end && place->end <= self->data_size;
}

bool archive_peek(const archive *self, const char *name, size_t offset, void *bytes, size_t size) {
    extent place;
    if (!archive_locate(&place, self, json_object_get(self->header, name)) ||
        offset > place.end - place.start || size > place.end - place.start - offset)
        return false;
    if (size > 0)
        memcpy(bytes, self->data + place.start + offset, size);
    return true;
}

void archive_refuse(archive *self) {
    self->memory.status = FAIL_AT(E2C_ERROR_FORMAT, "%s", self->path);
}

void archive_check_values(archive *self, const archive_range *ranges) {
    self->ranges = ranges;
}

static double value_at(const unsigned char *bytes, tensor_type type, size_t index) {
    union {
        uint64_t whole;
        float single;
        double real;
    } value = {0};
    memcpy(&value, bytes + index * types[type].size, types[type].size);
    return type == TENSOR_F32   ? value.single
           : type == TENSOR_F64 ? value.real
                                : (double)value.whole;
}

/* The first range from `next` on that is about this tensor; the list's end if none is. */
static const archive_range *find_range(const archive_range *next, const char *name) {
    while (next->part && !strstr(name, next->part))
        next++;
    return next;
}

static e2c_status check_values(const archive *self, const tensor *wanted,
                               const unsigned char *bytes) {
    const archive_range *first = find_range(self->ranges, wanted->name);
    if (!first->part && wanted->type != TENSOR_F32 && wanted->type != TENSOR_F64)
        return E2C_OK;
    for (size_t i = 0; i < wanted->size / types[wanted->type].size; i++) {
        const archive_range *range = first;
        while (range->part && range->column != ARCHIVE_ALL &&
               (size_t)range->column != (wanted->columns ? i % wanted->columns : i))
            range = find_range(range + 1, wanted->name);
        double value = value_at(bytes, wanted->type, i);
        bool within = range->part ? value >= range->low && value <= range->high : isfinite(value);
        if (!within && !(range->or_nan && isnan(value)))
            return FAIL(E2C_ERROR_FORMAT, "value %zu of the tensor `%s` is out of range: %s", i,
                        wanted->name, NUMBER_TEXT(value));
    }
    return E2C_OK;
}

/* In the file, or among those that a migration added. Null if it is not there with this size. */
static const unsigned char *bytes_of(const archive *self, const json_t *description, size_t size) {
    for (const staged *each = self->first; each; each = each->next)
        if (each->description == description)
            return each->bytes;
    extent place;
    bool found = archive_locate(&place, self, description) && place.end - place.start == size;
    return found ? self->data + place.start : NULL;
}

static e2c_status fetch(const archive *self, const tensor *wanted) {
    const json_t *description = json_object_get(self->header, wanted->name);
    if (!description)
        return FAIL(E2C_ERROR_FORMAT, "the tensor `%s` is missing", wanted->name);
    TRY(check_description(description, wanted));
    const unsigned char *bytes = bytes_of(self, description, wanted->size);
    if (!bytes)
        return FAIL(E2C_ERROR_FORMAT, "the tensor `%s` has wrong offsets", wanted->name);
    if (self->mode == ARCHIVE_VERIFY)
        return self->ranges ? check_values(self, wanted, bytes) : E2C_OK;
    if (wanted->size > 0)
        memcpy(wanted->data, bytes, wanted->size);
    return E2C_OK;
}

void archive_tensor(archive *self, tensor_type type, void *data, size_t rows, size_t columns,
                    const char *name, ...) {
    e2c_status *status = &self->memory.status;
    if (*status != E2C_OK)
        return;
    char whole_name[NAME_SIZE];
    va_list arguments;
    va_start(arguments, name);
    int length = locale_format(whole_name, sizeof whole_name, name, arguments);
    va_end(arguments);
    size_t size = times(times(rows, columns ? columns : 1), types[type].size);
    tensor given = {whole_name, type, rows, columns, size, data};

    if (length >= NAME_SIZE)
        *status = FAIL(E2C_ERROR_ARGUMENT, "the name of the tensor `%s` is too long", whole_name);
    else if (self->mode == ARCHIVE_WRITE)
        *status = stage(self, &given);
    else if (fetch(self, &given) != E2C_OK)
        archive_refuse(self);
}

void archive_set_text(archive *self, const char *key, const char *text) {
    if (self->memory.status != E2C_OK || !text)
        return;
    if (strcmp(key, ARCHIVE_FORMAT_KEY) == 0 || strcmp(key, ARCHIVE_CHECKSUM_KEY) == 0)
        self->memory.status = FAIL(E2C_ERROR_STATE, "the text `%s` is the archive's own", key);
    else if (json_object_set_new(json_object_get(self->header, ARCHIVE_METADATA), key,
                                 json_string(text)) != 0)
        self->memory.status =
            FAIL(E2C_ERROR_MEMORY, "out of memory for the text `%s`, or it is not UTF-8", key);
}

const char *archive_text(const archive *self, const char *key) {
    return json_string_value(json_object_get(json_object_get(self->header, ARCHIVE_METADATA), key));
}

char *archive_print(size_t *length, archive *self, const json_t *value, size_t margin) {
    *length = json_text_print(NULL, 0, value, JSON_COMPACT);
    char *text = *length ? arena_array(&self->memory, margin + *length + 8, 1) : NULL;
    if (text)
        json_text_print(text + margin, *length, value, JSON_COMPACT);
    else
        archive_out_of_memory(self);
    return text;
}

void archive_set_json(archive *self, const char *key, json_t *value) {
    size_t length;
    archive_set_text(self, key, archive_print(&length, self, value, 0));
    json_decref(value);
}

e2c_status archive_parse(json_t **object, const char *text, size_t size, const char *name) {
    TRY(json_text_parse(object, text, size, name));
    if (json_is_object(*object))
        return E2C_OK;
    json_decref(*object);
    *object = NULL;
    return FAIL(E2C_ERROR_FORMAT, "%s is not a JSON object", name);
}
