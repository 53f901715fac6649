# make bench                               every row of the benchmark, in about 90 s
# make bench ROWS='recurrent --seconds 5'  some rows; $(BUILD)/bench --help lists them
# make bench-products                      the library's own matrix products against OpenBLAS

.PHONY: bench bench-products

# The benchmark is a host like any other: it sees the public headers and the shared library.
FLAGS_tests/bench = $(PUBLIC_FLAGS) $(call package,--cflags openblas)
FLAGS_tests/bench/products.c = $(LIB_FLAGS)
BENCH_OBJECTS := $(filter-out %/products.o,$(call objects,tests/bench/*.c))

$(BUILD)/bench: $(BENCH_OBJECTS) $(BUILD)/libe2c.so
	$(LINK) $(BENCH_OBJECTS) $(call link_shared) $(call package,--libs openblas) -lm -o $@

bench: $(BUILD)/bench
	@$< $(ROWS)

$(BUILD)/bench-products: $(BUILD)/obj/tests/bench/products.o $(BUILD)/internal.a
	$(LINK) $^ $(LIB_LIBS) -o $@

bench-products: $(BUILD)/bench-products
	$<
