/* What archive.c, which serialises tensors, shares with archive_file.c, which stores them. */
#ifndef STORAGE_ARCHIVE_STATE_H
#define STORAGE_ARCHIVE_STATE_H

#include "storage/archive.h"

#define ARCHIVE_FORMAT "2"
#define ARCHIVE_METADATA "__metadata__"
#define ARCHIVE_FORMAT_KEY "e2c_format"
#define ARCHIVE_CHECKSUM_KEY "e2c_checksum"
#define ARCHIVE_BLANK_CHECKSUM "00000000"

enum { NAME_SIZE = 512 };

/* A tensor that waits to be saved, or that a migration added. */
typedef struct staged {
    struct staged *next;
    json_t *description; /* Borrowed from the header. */
    size_t element_size, size;
    unsigned char bytes[];
} staged;

struct archive {
    arena memory; /* Its status is the archive's. */
    archive_mode mode;
    uint32_t format;
    json_t *header; /* As safetensors lays it out. */

    staged *first, **end;

    const char *path; /* After loading. */
    unsigned char *data;
    size_t data_size;
    const archive_range *ranges; /* Null unless values are checked. */
};

/* Bytes of the file's data. */
typedef struct extent {
    size_t start, end;
} extent;

/* Where a description puts its tensor. False if that is not within the file. */
bool archive_locate(extent *place, const archive *self, const json_t *description);

/* Prints `value` compactly into the archive's memory, after `margin` bytes and before at least 8
 * zero bytes. Gives the start of the margin, or null on failure. */
char *archive_print(size_t *length, archive *self, const json_t *value, size_t margin);

/* Records that Jansson ran out of memory, unless an earlier failure stands. Gives the status. */
e2c_status archive_out_of_memory(archive *self);

#endif
