"""A table's encoding, as C: `Encoding.readings` and then `Encoding.inputs`, for one row."""

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.exporting.columns import Columns
from backprop.exporting.source import Source, literal, quoted
from backprop.tables.encoding import FAR, RAMP
from backprop.tables.table import Column, shortest

KINDS = ("number", "date", "text")
# A float is off by up to 6e-8 of its size. Past this factor, that would show in a network's input.
MOST_MAGNIFIED = 256


def number_type(columns: Columns) -> str:
    """Doubles are slow and large on most chips, so they are kept for values that need them."""
    codec, encoding = columns.codec, columns.codec.encoding
    steepest = np.ones(len(encoding.numbers))
    np.maximum.at(steepest, encoding.ramps.sources, encoding.ramps.slopes * RAMP)
    scaled = [*zip(encoding.numbers, steepest, strict=True)] + [(t, 1) for t in codec.wanted]
    for one, _ in scaled:
        if not 1e-30 < one.scale < 1e30:
            raise DataError(
                f"The spread of {one.column} is {one.scale:.1g}, beyond the reach of C's float. "
                "Train on other units, or export the model as ONNX."
            )
    far = any(abs(one.centre) / one.scale * slope > MOST_MAGNIFIED for one, slope in scaled)
    huge = any(abs(code) > 1e38 for number in encoding.numbers for code in columns.codes(number))
    return "double" if far or huge or columns.names("date") else "float"


def comment(columns: Columns) -> list[str]:
    encoding = columns.codec.encoding
    numbers = {number.column: number for number in reversed(encoding.numbers)}
    categories = {category.column: category for category in encoding.categories}
    lines = ["Inputs, in this order and in the table's own units. Give NAN for a missing one."]
    for place, name in enumerate(columns.names(*KINDS)):
        head = f"    [{place}] {quoted(name)}"
        if category := categories.get(name):
            lines.append(f"{head}: one of these codes, or -1 for any other category")
            lines += (f"        {category.place(w)} = {quoted(w)}" for w in category.words if w)
        elif columns.codec.columns[name] == "date":
            lines.append(f"{head}: a date, as seconds since 1970-01-01 00:00")
        else:
            codes = " or ".join(map(shortest, columns.codes(numbers[name])))
            lines.append(head + f": {codes} means missing too" * bool(codes))
    if categories:
        lines.append('$category(place, "text") finds the code of a category for input[place].')
    return lines


def samples(columns: Columns, ctype: str, random: np.random.Generator) -> tuple[Array, Array]:
    """A typical row and one with gaps, and the networks' inputs for them."""
    encoding, found = columns.codec.encoding, {}
    for number in reversed(encoding.numbers):  # a date's own reading comes before its waves
        values = number.centre + number.scale * random.uniform(-1, 1, 2)
        found[number.column] = values.astype("f4" if ctype == "float" else "f8").astype(float)
    for category in encoding.categories:
        found[category.column] = np.array([category.place(category.words[0]), -1.0])
    rows = np.column_stack([found[name] for name in columns.names(*KINDS)])
    rows[1, ::2] = np.nan
    given = dict(zip(columns.names(*KINDS), rows.T, strict=True))
    table = {name: Column(name, "number", values) for name, values in given.items()}
    for category in encoding.categories:
        # The reader's -1 is a missing value, and the last of these words is one never seen.
        words = (*category.words, max(category.words, key=len) + "?!")
        codes = given[category.column]
        codes = np.where(np.isnan(codes), -1, codes % len(words)).astype(np.int32)
        table[category.column] = Column(category.column, "text", codes, words)
    return rows, encoding.inputs(encoding.readings(table, 2))


def write(source: Source, columns: Columns) -> None:
    encoding = columns.codec.encoding
    places = {name: place for place, name in enumerate(columns.names(*KINDS))}
    if source.number == "double":
        source.libraries.add("double")
        source.instructions += 60
    source.code(
        """
        /* By its bits, since -ffast-math takes isnan to be always false. */
        static int $is_missing(float value)
        {
            uint32_t bits;
            memcpy(&bits, &value, sizeof bits);
            return (bits & 0x7fffffffUL) > 0x7f800000UL;
        }
        """,
        24,
    )
    calls = []
    if encoding.numbers:
        _numbers(source, columns, places)
        calls.append("$numbers(input, x);")
    if encoding.categories:
        _categories(source, columns, places)
        start = len(encoding.owners) - sum(len(c.words) for c in encoding.categories)
        calls.append(f"$categories(input, x + {start});")
    source.function("static void $prepare(const $input *input, float *x)", calls)


def _numbers(source: Source, columns: Columns, places: dict[str, int]) -> None:
    encoding = columns.codec.encoding
    numbers, ramps, count = encoding.numbers, encoding.ramps, len(encoding.numbers)
    source.counts("number_places", [places[number.column] for number in numbers])
    source.constant(source.number, "centres", [number.centre for number in numbers])
    source.constant("float", "scales", [number.scale for number in numbers])
    before, size = [], 150
    loop = [
        "const $input value = input[$number_places[n]];",
        "float u = (float)(value - $centres[n]) / $scales[n];",
    ]
    if any(number.wave for number in numbers):
        source.constant("double", "waves", [number.wave / number.scale for number in numbers])
        loop.append("if ($waves[n] != 0) u = (float)sin((value - $centres[n]) * $waves[n]);")
        source.libraries |= {"sin", "double =="}
        size += 90
    loop.append("int missing = $is_missing(u);")
    if any(codes := [columns.codes(number) for number in numbers]):
        source.counts("code_counts", [*map(len, codes)])
        source.constant(source.number, "codes", np.concatenate(codes))
        before.append("const $input *code = $codes;")
        loop.append("for (int k = 0; k < $code_counts[n]; k++) missing |= value == *code++;")
        source.libraries |= {"double =="} if source.number == "double" else set()
        size += 70
    loop.append(f"u = missing ? 0 : $clip(u, {literal(FAR)});")
    if encoding.limit:
        loop.append(source.calls(f"x[n] = u / sqrtf(1 + u * u * {literal(encoding.limit**-2)});"))
        size += 36
    else:
        loop.append("x[n] = u;")
    if len(ramps.sources):
        source.counts("ramp_counts", np.bincount(ramps.sources, minlength=count).tolist())
        source.constant("float", "ramps", np.column_stack([ramps.middles, ramps.slopes * RAMP]))
        before += "const float *ramp = $ramps;", f"float *climb = x + {count};"
        loop += (
            "for (int k = 0; k < $ramp_counts[n]; k++, ramp += 2)",
            f"    *climb++ = $clip((u - ramp[0]) * ramp[1], {literal(RAMP)});",
        )
        size += 100
    if len(encoding.flagged):
        source.counts("flagged", [int(number.flagged) for number in numbers])
        before.append(f"float *flag = x + {count + len(ramps.sources)};")
        loop.append("if ($flagged[n]) *flag++ = (float)missing;")
        size += 44
    source.code("""
        static float $clip(float value, float limit)
        {
            return value > limit ? limit : value < -limit ? -limit : value;
        }
        """)
    lines = [
        *before,
        f"for (int n = 0; n < {count}; n++) {{",
        *(f"    {line}" for line in loop),
        "}",
    ]
    source.function("static void $numbers(const $input *input, float *x)", lines, size)


def _categories(source: Source, columns: Columns, places: dict[str, int]) -> None:
    categories = columns.codec.encoding.categories
    source.counts("category_places", [places[category.column] for category in categories])
    source.counts("word_counts", [len(category.words) for category in categories])
    source.counts("missing_words", [category.place("") for category in categories])
    source.strings("words", [word for category in categories for word in category.words])
    source.code(
        f"""
        static void $categories(const $input *input, float *x)
        {{
            for (int n = 0; n < {len(categories)}; n++) {{
                float code = (float)input[$category_places[n]];
                if ($is_missing(code)) code = (float)$missing_words[n];
                for (int k = 0; k < $word_counts[n]; k++) *x++ = code == (float)k ? 1.0f : 0.0f;
            }}
        }}

        static int $lower(char c)
        {{
            return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
        }}

        /* The code of some UTF-8 text for input[place], or -1. The case of A to Z does not matter. */
        static inline $input $category(int place, const char *text)
        {{
            const char *const *word = $words;
            int code = -1;
            for (int n = 0; n < {len(categories)}; n++)
                for (int k = 0; k < $word_counts[n]; k++, word++) {{
                    const char *a = *word, *b = text;
                    if ($category_places[n] != place) continue;
                    while (*a && $lower(*a) == $lower(*b)) a++, b++;
                    if (*a || *b) continue;
                    for (a = *word, b = text; *a && *a == *b;) a++, b++;
                    if (code < 0 || !*a) code = k;  /* the very same spelling comes first */
                }}
            return ($input)code;
        }}
        """,
        340,
    )
