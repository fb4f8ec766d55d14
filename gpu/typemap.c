#include "gpu/typemap.h"

#include "mpi/symbol.h"
#include <stdlib.h>

/* What a type was built from. `numbers` holds its constructor's numeric arguments, in the constructor's
 * order. */
struct recipe {
    int combiner;
    int64_t *numbers;
    MPI_Datatype *types;
    int64_t integer_count, address_count, large_count, type_count;
};

/* The indices that a type takes along one dimension of an array: `block` in every `period`, from `first`. */
struct dimension {
    int64_t size, first, block, period;
};

static void append(struct typemap *typemap, int64_t offset, size_t bytes)
{
    if (bytes == 0 || typemap->failed)
        return;
    if (!typemap->runs || typemap->count == typemap->capacity) {
        struct typemap_run *grown = reallocarray(typemap->runs, 2 * typemap->capacity + 4, sizeof *grown);
        typemap->failed = !grown;
        if (!grown)
            return;
        typemap->runs = grown;
        typemap->capacity = 2 * typemap->capacity + 4;
    }
    if (typemap->count == 0 || offset < typemap->low)
        typemap->low = offset;
    if (typemap->count == 0 || offset + (int64_t)bytes > typemap->high)
        typemap->high = offset + (int64_t)bytes;
    typemap->bytes += bytes;
    struct typemap_run *last = typemap->count ? &typemap->runs[typemap->count - 1] : NULL;
    if (last && last->offset + (int64_t)last->bytes == offset)
        last->bytes += bytes;
    else
        typemap->runs[typemap->count++] = (struct typemap_run){offset, bytes};
}

void typemap_repeat(struct typemap *typemap, const struct typemap *element, int64_t offset, int64_t count)
{
    typemap->failed |= element->failed;
    if (element->count == 1 && (int64_t)element->bytes == element->extent && count > 0) {
        append(typemap, offset + element->low, element->bytes * (size_t)count);
        return;
    }
    for (int64_t index = 0; index < count && element->count > 0 && !typemap->failed; index++)
        for (const struct typemap_run *run = element->runs; run < element->runs + element->count; run++)
            append(typemap, offset + index * element->extent + run->offset, run->bytes);
}

void typemap_shorten(struct typemap *typemap, size_t bytes)
{
    while (typemap->bytes > bytes) {
        struct typemap_run *last = &typemap->runs[typemap->count - 1];
        const size_t cut_bytes = last->bytes < typemap->bytes - bytes ? last->bytes : typemap->bytes - bytes;
        last->bytes -= cut_bytes;
        typemap->bytes -= cut_bytes;
        typemap->count -= last->bytes == 0;
    }
}

void typemap_free(struct typemap *typemap)
{
    free(typemap->runs);
    *typemap = (struct typemap){0};
}

static bool read_envelope(MPI_Datatype type, struct recipe *recipe)
{
#if MPI_VERSION >= 4
    if (mpi.Type_get_envelope_c) {
        MPI_Count integers = 0, addresses = 0, large = 0, types = 0;
        int combiner = MPI_COMBINER_NAMED;
        int status = mpi.Type_get_envelope_c(type, &integers, &addresses, &large, &types, &combiner);
        *recipe = (struct recipe){combiner, NULL, NULL, integers, addresses, large, types};
        return status == MPI_SUCCESS;
    }
#endif
    int integers = 0, addresses = 0, types = 0, combiner = MPI_COMBINER_NAMED;
    int status = mpi.Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    *recipe = (struct recipe){combiner, NULL, NULL, integers, addresses, 0, types};
    return status == MPI_SUCCESS;
}

static bool get_contents(MPI_Datatype type, struct recipe *recipe, int *integers, MPI_Aint *addresses,
                         MPI_Count *large)
{
#if MPI_VERSION >= 4
    if (recipe->large_count > 0) {
        __typeof__(PMPI_Type_get_contents_c) *get = mpi_symbol("PMPI_Type_get_contents_c");
        return get(type, recipe->integer_count, recipe->address_count, recipe->large_count,
                   recipe->type_count, integers, addresses, large, recipe->types) == MPI_SUCCESS;
    }
#endif
    (void)large;
    return mpi.Type_get_contents(type, (int)recipe->integer_count, (int)recipe->address_count,
                                 (int)recipe->type_count, integers, addresses, recipe->types) == MPI_SUCCESS;
}

/* MPI sorts the arguments by their C type, which differs between a constructor and its large-count twin. */
static void restore_order(struct recipe *recipe, const int *integers, const MPI_Aint *addresses,
                          const MPI_Count *large)
{
    int64_t leading = recipe->combiner == MPI_COMBINER_SUBARRAY ? 1
                      : recipe->combiner == MPI_COMBINER_DARRAY ? 3
                                                                : 0;
    int64_t *next = recipe->numbers;
    for (int64_t index = 0; index < leading; index++)
        *next++ = integers[index];
    for (int64_t index = 0; index < recipe->large_count; index++)
        *next++ = large[index];
    for (int64_t index = leading; index < recipe->integer_count; index++)
        *next++ = integers[index];
    for (int64_t index = 0; index < recipe->address_count; index++)
        *next++ = addresses[index];
}

static bool read_contents(MPI_Datatype type, struct recipe *recipe)
{
    size_t count = (size_t)(recipe->integer_count + recipe->address_count + recipe->large_count) + 1;
    int *integers = calloc(count, sizeof *integers);
    MPI_Aint *addresses = calloc(count, sizeof *addresses);
    MPI_Count *large = calloc(count, sizeof *large);
    recipe->numbers = calloc(count, sizeof *recipe->numbers);
    recipe->types = calloc((size_t)recipe->type_count, sizeof(MPI_Datatype));
    bool read = integers && addresses && large && recipe->numbers && recipe->types &&
                get_contents(type, recipe, integers, addresses, large);
    if (read)
        restore_order(recipe, integers, addresses, large);
    else
        recipe->type_count = 0;
    free(integers);
    free(addresses);
    free(large);
    return read;
}

static void recipe_free(struct recipe *recipe)
{
    for (int64_t index = 0; index < recipe->type_count; index++) {
        struct recipe part;
        if (read_envelope(recipe->types[index], &part) && part.type_count > 0)
            mpi.Type_free(&recipe->types[index]);
    }
    free(recipe->numbers);
    free(recipe->types);
}

/* The vector and indexed constructors: a count, then one length or many, then a stride or many places. */
static void add_blocks(struct typemap *typemap, const struct recipe *recipe, const struct typemap *element)
{
    int combiner = recipe->combiner;
    bool strided = combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_HVECTOR;
    bool many_lengths = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_HINDEXED;
    bool in_bytes = combiner == MPI_COMBINER_HVECTOR || combiner == MPI_COMBINER_HINDEXED ||
                    combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const int64_t count = recipe->numbers[0], *lengths = recipe->numbers + 1;
    const int64_t *places = lengths + (many_lengths ? count : 1);
    for (int64_t block = 0; block < count; block++) {
        int64_t place = strided ? block * places[0] : places[block];
        typemap_repeat(typemap, element, in_bytes ? place : place * element->extent,
                       lengths[many_lengths ? block : 0]);
    }
}

static void add_struct(struct typemap *typemap, const struct recipe *recipe)
{
    const int64_t count = recipe->numbers[0], *lengths = recipe->numbers + 1, *places = lengths + count;
    for (int64_t field = 0; field < count; field++) {
        struct typemap element = typemap_of_type(recipe->types[field]);
        typemap_repeat(typemap, &element, places[field], lengths[field]);
        typemap_free(&element);
    }
}

static struct dimension subarray_dimension(const int64_t *numbers, int64_t index)
{
    const int64_t count = numbers[0], *sizes = numbers + 1, *lengths = sizes + count,
                  *starts = lengths + count;
    return (struct dimension){sizes[index], starts[index], lengths[index], sizes[index]};
}

static struct dimension darray_dimension(const int64_t *numbers, int64_t index)
{
    const int64_t count = numbers[2], *sizes = numbers + 3, *kinds = sizes + count, *blocks = kinds + count;
    const int64_t *grid = blocks + count;
    int64_t place = numbers[1], block = blocks[index];
    for (int64_t later = index + 1; later < count; later++)
        place /= grid[later];
    if (kinds[index] == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG)
        block = kinds[index] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[index] + grid[index] - 1) / grid[index];
    return (struct dimension){sizes[index], place % grid[index] * block, block, grid[index] * block};
}

/* Wraps `element` in one dimension after another, the fastest first. */
static void add_array(struct typemap *typemap, const struct recipe *recipe, struct typemap *element)
{
    const int64_t *numbers = recipe->numbers;
    bool distributed = recipe->combiner == MPI_COMBINER_DARRAY;
    int64_t count = numbers[distributed ? 2 : 0];
    int64_t order = numbers[distributed ? 3 + 4 * count : 1 + 3 * count];
    for (int64_t step = 0; step < count; step++) {
        int64_t index = order == MPI_ORDER_C ? count - 1 - step : step;
        struct dimension along = (distributed ? darray_dimension : subarray_dimension)(numbers, index);
        struct typemap wrapped = {.extent = along.size * element->extent, .failed = element->failed};
        for (int64_t start = along.first; start < along.size; start += along.period)
            typemap_repeat(&wrapped, element, start * element->extent,
                           along.block < along.size - start ? along.block : along.size - start);
        typemap_free(element);
        *element = wrapped;
    }
    typemap_repeat(typemap, element, 0, 1);
}

static void add_derived(struct typemap *typemap, const struct recipe *recipe)
{
    struct typemap element = typemap_of_type(recipe->types[0]);
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        typemap_repeat(typemap, &element, 0, 1);
        break;
    case MPI_COMBINER_CONTIGUOUS:
        typemap_repeat(typemap, &element, 0, recipe->numbers[0]);
        break;
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        add_blocks(typemap, recipe, &element);
        break;
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        add_array(typemap, recipe, &element);
        break;
    default:
        typemap->failed = true;
    }
    typemap_free(&element);
}

/* Of the built-in types only MPI_SHORT_INT has a hole, which lies before its int. */
static void add_built_in(struct typemap *typemap, MPI_Datatype type, MPI_Count bytes)
{
    MPI_Count low, span;
    mpi.Type_get_true_extent_x(type, &low, &span);
    size_t tail_bytes = span > bytes ? sizeof(int) : 0;
    append(typemap, low, (size_t)bytes - tail_bytes);
    append(typemap, low + span - (int64_t)tail_bytes, tail_bytes);
}

struct typemap typemap_of_type(MPI_Datatype type)
{
    struct recipe recipe;
    MPI_Count low, extent, bytes;
    if (!read_envelope(type, &recipe) || mpi.Type_get_extent_x(type, &low, &extent) != MPI_SUCCESS ||
        mpi.Type_size_x(type, &bytes) != MPI_SUCCESS)
        return (struct typemap){.failed = true};
    struct typemap typemap = {.extent = extent};
    if (bytes == 0)
        return typemap;
    if (recipe.type_count == 0) {
        add_built_in(&typemap, type, bytes);
        return typemap;
    }
    if (!read_contents(type, &recipe))
        typemap.failed = true;
    else if (recipe.combiner == MPI_COMBINER_STRUCT)
        add_struct(&typemap, &recipe);
    else
        add_derived(&typemap, &recipe);
    recipe_free(&recipe);
    /* A type that was misread must be an error, never a wrong answer. */
    typemap.failed |= typemap.bytes != (size_t)bytes;
    return typemap;
}

bool typemap_type_lists_addresses(MPI_Datatype type, int64_t least_bytes)
{
    struct recipe recipe;
    MPI_Count low, span;
    if (mpi.Type_get_true_extent_x(type, &low, &span) != MPI_SUCCESS || span < least_bytes ||
        !read_envelope(type, &recipe) || recipe.type_count == 0)
        return false;
    if (recipe.combiner == MPI_COMBINER_STRUCT || recipe.combiner == MPI_COMBINER_HINDEXED ||
        recipe.combiner == MPI_COMBINER_HINDEXED_BLOCK)
        return true;
    const bool lists =
        read_contents(type, &recipe) && typemap_type_lists_addresses(recipe.types[0], least_bytes);
    recipe_free(&recipe);
    return lists;
}
