// The input is a portable PDB or an .mdb file.
#include "inspector/decoder/mono/lines/formats.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct symbol_format *const FORMATS[] = {&portable_pdb_format, &mdb_format};
    static const uint32_t ROWS[] = {0, 1, 2, 3, 5, 8, 13, 0xffffff},
                          OFFSETS[] = {0, 20, UINT32_MAX};
    struct bytes file = {data, size};
    text_buffer path = {0};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        struct bytes id = FORMATS[i]->read_id(file);
        REQUIRE(!id.size || (id.size <= PDB_ID_SIZE && id.data + id.size <= data + size));
        for (size_t k = 0; k < COUNT_OF(ROWS) * COUNT_OF(OFFSETS); k++) {
            path.count = 0;
            uint32_t line = FORMATS[i]->find_line(file, ROWS[k / COUNT_OF(OFFSETS)],
                                                  OFFSETS[k % COUNT_OF(OFFSETS)], &path);
            REQUIRE((id.size || !line) && path.count <= MAX_SOURCE_PATH + 1);
        }
    }
    vector_free(&path);
    return 0;
}
