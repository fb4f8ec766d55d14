#include "mpi/type_layout.h"

#include "mpi/predefined.h"

#include <stdlib.h>

enum { SHORT_RECIPE_BYTES = 512 };

/* What a type was built from. `numbers` holds its constructor's numeric arguments, in the constructor's
 * order. */
struct recipe {
    int combiner;
    int64_t integer_count, address_count, large_count, type_count;
    int64_t *numbers;
    MPI_Datatype *types;
    int64_t short_storage[SHORT_RECIPE_BYTES / sizeof(int64_t)];
};

/* The indices that a type takes along one dimension of an array: `block` in every `period`, from `first`. */
struct dimension {
    int64_t size, first, block, period;
};

static bool read_envelope(MPI_Datatype type, struct recipe *recipe)
{
    recipe->numbers = NULL;
    if (mpi.Type_get_envelope_c) {
        MPI_Count counts[4] = {0};
        const int status =
            mpi.Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &recipe->combiner);
        recipe->integer_count = counts[0], recipe->address_count = counts[1];
        recipe->large_count = counts[2], recipe->type_count = counts[3];
        return status == MPI_SUCCESS;
    }
    int counts[3] = {0};
    const int status = mpi.Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &recipe->combiner);
    recipe->integer_count = counts[0], recipe->address_count = counts[1];
    recipe->large_count = 0, recipe->type_count = counts[2];
    return status == MPI_SUCCESS;
}

static bool get_contents(MPI_Datatype type, struct recipe *recipe, int *integers, MPI_Aint *addresses,
                         MPI_Count *large)
{
    if (recipe->large_count > 0) {
        return mpi.Type_get_contents_c(type, recipe->integer_count, recipe->address_count,
                                       recipe->large_count, recipe->type_count, integers, addresses, large,
                                       recipe->types) == MPI_SUCCESS;
    }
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
    const size_t count = (size_t)(recipe->integer_count + recipe->address_count + recipe->large_count);
    const size_t bytes = (2 * count + (size_t)recipe->type_count) * sizeof(int64_t);
    int64_t *storage = bytes <= sizeof recipe->short_storage ? recipe->short_storage : malloc(bytes);
    if (!storage)
        return false;
    recipe->numbers = storage;
    MPI_Aint *addresses = (MPI_Aint *)(storage + count);
    MPI_Count *large = (MPI_Count *)(addresses + recipe->address_count);
    int *integers = (int *)(large + recipe->large_count);
    recipe->types = (MPI_Datatype *)(storage + 2 * count);
    if (!get_contents(type, recipe, integers, addresses, large)) {
        recipe->type_count = 0;
        return false;
    }
    restore_order(recipe, integers, addresses, large);
    return true;
}

/* MPI hands out a new reference to each derived type that another was built from. */
static void free_part(MPI_Datatype *type)
{
    struct recipe part;
    if (!datatype_find_predefined(*type) && read_envelope(*type, &part) && part.type_count > 0)
        mpi.Type_free(type);
}

static void recipe_free(struct recipe *recipe)
{
    for (int64_t index = 0; recipe->numbers && index < recipe->type_count; index++)
        free_part(&recipe->types[index]);
    if (recipe->numbers != recipe->short_storage)
        free(recipe->numbers);
}

static struct layout run_of(const struct type_layout *element, int64_t count)
{
    return layout_repeat(layout_retain(element->layout), (size_t)count, element->extent);
}

/* The indexed constructors: a count, then one length or many, then many places. */
static struct layout indexed_layout(const struct recipe *recipe, const struct type_layout *element)
{
    const int combiner = recipe->combiner;
    const bool many_lengths = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_HINDEXED;
    const bool in_bytes = combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const int64_t count = recipe->numbers[0], *lengths = recipe->numbers + 1;
    const int64_t *places = lengths + (many_lengths ? count : 1);
    struct layout_list list = {0};
    for (int64_t block = 0; block < count; block++)
        layout_append(&list, run_of(element, lengths[many_lengths ? block : 0]),
                      in_bytes ? places[block] : places[block] * element->extent);
    return layout_finish(&list);
}

static struct layout struct_layout(const struct recipe *recipe)
{
    const int64_t count = recipe->numbers[0], *lengths = recipe->numbers + 1, *places = lengths + count;
    struct layout_list list = {0};
    struct type_layout element;
    for (int64_t field = 0; field < count && type_layout_of(recipe->types[field], &element); field++)
        layout_append(&list, layout_repeat(element.layout, (size_t)lengths[field], element.extent),
                      places[field]);
    return layout_finish(&list);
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

static struct layout layout_along(struct dimension along, const struct type_layout *element)
{
    if (along.first >= along.size || along.block == 0)
        return (struct layout){0};
    const int64_t whole = along.first + along.block > along.size
                              ? 0
                              : (along.size - along.first - along.block) / along.period + 1;
    const int64_t rest_start = along.first + whole * along.period;
    struct layout_list list = {0};
    layout_append(&list,
                  layout_repeat(run_of(element, along.block), (size_t)whole, along.period * element->extent),
                  along.first * element->extent);
    if (rest_start < along.size)
        layout_append(&list, run_of(element, along.size - rest_start), rest_start * element->extent);
    return layout_finish(&list);
}

/* Wraps the element in one dimension after another, the fastest first. */
static struct layout array_layout(const struct recipe *recipe, struct type_layout element)
{
    const int64_t *numbers = recipe->numbers;
    const bool distributed = recipe->combiner == MPI_COMBINER_DARRAY;
    const int64_t count = numbers[distributed ? 2 : 0],
                  order = numbers[distributed ? 3 + 4 * count : 1 + 3 * count];
    layout_retain(element.layout);
    for (int64_t step = 0; step < count; step++) {
        const struct dimension along = (distributed ? darray_dimension : subarray_dimension)(
            numbers, order == MPI_ORDER_C ? count - 1 - step : step);
        const struct layout wrapped = layout_along(along, &element);
        layout_release(element.layout);
        element = (struct type_layout){wrapped, along.size * element.extent};
    }
    return element.layout;
}

static struct layout wrapped_layout(const struct recipe *recipe, const struct type_layout *element)
{
    const int64_t *numbers = recipe->numbers;
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return run_of(element, 1);
    case MPI_COMBINER_CONTIGUOUS:
        return run_of(element, numbers[0]);
    case MPI_COMBINER_VECTOR:
        return layout_repeat(run_of(element, numbers[1]), (size_t)numbers[0], numbers[2] * element->extent);
    case MPI_COMBINER_HVECTOR:
        return layout_repeat(run_of(element, numbers[1]), (size_t)numbers[0], numbers[2]);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        return indexed_layout(recipe, element);
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        return array_layout(recipe, *element);
    default:
        return (struct layout){0};
    }
}

static struct layout derived_layout(MPI_Datatype type, struct recipe *recipe)
{
    struct type_layout element;
    struct layout layout = {0};
    const bool is_read = read_contents(type, recipe);
    if (is_read && recipe->combiner == MPI_COMBINER_STRUCT) {
        layout = struct_layout(recipe);
    } else if (is_read && type_layout_of(recipe->types[0], &element)) {
        layout = wrapped_layout(recipe, &element);
        layout_release(element.layout);
    }
    recipe_free(recipe);
    return layout;
}

/* A run of a built-in type is what programs most often make for one call, and needs few queries. */
static bool read_built_in_run(MPI_Datatype type, struct recipe *recipe, struct type_layout *result)
{
    if (recipe->combiner != MPI_COMBINER_CONTIGUOUS || recipe->large_count > 0)
        return false;
    int count;
    MPI_Aint no_address;
    MPI_Datatype inner;
    if (mpi.Type_get_contents(type, 1, 0, 1, &count, &no_address, &inner) != MPI_SUCCESS)
        return false;
    const struct datatype *element = datatype_find_predefined(inner);
    if (!element)
        free_part(&inner);
    if (!element || !element->dense)
        return false;
    *result = (struct type_layout){{.bytes = (size_t)count * element->layout.bytes}, count * element->extent};
    return true;
}

bool type_layout_of(MPI_Datatype type, struct type_layout *result)
{
    const struct datatype *predefined = datatype_find_predefined(type);
    if (predefined) {
        *result = (struct type_layout){layout_retain(predefined->layout), predefined->extent};
        return true;
    }
    struct recipe recipe;
    MPI_Count low, extent, bytes;
    if (!read_envelope(type, &recipe))
        return false;
    if (read_built_in_run(type, &recipe, result))
        return true;
    if (mpi.Type_get_extent_x(type, &low, &extent) != MPI_SUCCESS ||
        mpi.Type_size_x(type, &bytes) != MPI_SUCCESS)
        return false;
    const struct layout layout = bytes == 0               ? (struct layout){0}
                                 : recipe.type_count == 0 ? datatype_built_in_layout(type, bytes)
                                                          : derived_layout(type, &recipe);
    /* A type that was misread must be an error, never a wrong answer. */
    if (layout.bytes != (size_t)bytes) {
        layout_release(layout);
        return false;
    }
    *result = (struct type_layout){layout, (MPI_Aint)extent};
    return true;
}

bool type_lists_addresses(MPI_Datatype type, int64_t least_bytes)
{
    struct recipe recipe;
    MPI_Count low, span;
    if (mpi.Type_get_true_extent_x(type, &low, &span) != MPI_SUCCESS || span < least_bytes ||
        !read_envelope(type, &recipe) || recipe.type_count == 0)
        return false;
    if (recipe.combiner == MPI_COMBINER_STRUCT || recipe.combiner == MPI_COMBINER_HINDEXED ||
        recipe.combiner == MPI_COMBINER_HINDEXED_BLOCK)
        return true;
    const bool lists = read_contents(type, &recipe) && type_lists_addresses(recipe.types[0], least_bytes);
    recipe_free(&recipe);
    return lists;
}
