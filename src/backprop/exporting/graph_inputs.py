"""Each codec's preparation of the inputs, as ONNX nodes."""

from itertools import zip_longest

import numpy as np

from backprop.core.arrays import Array
from backprop.exporting.columns import Columns
from backprop.exporting.nodes import Graph
from backprop.images.codec import ImageCodec
from backprop.problem import Codec
from backprop.tables.codec import TableCodec
from backprop.tables.encoding import FAR, RAMP, Category


def prepare(graph: Graph, codec: Codec, inputs: int) -> tuple[str, bool]:
    """The networks' inputs, and whether they come with a column per pattern instead of a row."""
    if isinstance(codec, TableCodec):
        # With a row per input, gathering and joining copy long runs, and broadcasts are long too.
        columns = Columns(codec)
        parts = [*_numbers(graph, columns), *_categories(graph, columns)]
        return graph.node("Concat", *parts, axis=0), True
    if isinstance(codec, ImageCodec):
        return _pixels(graph, codec), False
    return graph.input("x", graph.dtype, inputs), False


def _numbers(graph: Graph, columns: Columns) -> list[str]:
    """`Encoding.readings`, in float64 as there, and then `Encoding.inputs`."""
    encoding, names = columns.codec.encoding, columns.names("number", "date")
    if not (numbers := encoding.numbers):
        return []

    def each(values: object, dtype: type = np.float64) -> str:
        return graph.constant(np.array(values)[:, None], dtype)

    graph.metadata |= {"numbers": names, "dates": columns.names("date")}
    values = graph.node("Transpose", graph.input("numbers", np.float64, len(names)))
    places = {name: place for place, name in enumerate(names)}
    if (sources := [places[number.column] for number in numbers]) != [*range(len(names))]:
        values = graph.node("Gather", values, graph.whole(sources))
    u = graph.node("Sub", values, each([number.centre for number in numbers]))
    u = graph.node("Div", u, each([number.scale for number in numbers]))
    if waves := [place for place, number in enumerate(numbers) if number.wave]:
        sines = graph.node("Sin", graph.node("Gather", u, graph.whole(waves)))
        order = np.arange(len(numbers))
        order[waves] = len(numbers) + np.arange(len(waves))
        u = graph.node("Gather", graph.node("Concat", u, sines, axis=0), graph.whole(order))
    u = graph.cast(u, np.float32)
    missing = graph.node("IsNaN", u)
    for codes in zip_longest(*map(columns.codes, numbers), fillvalue=np.nan):
        missing = graph.node("Or", missing, graph.node("Equal", values, each(codes)))
    u = graph.node("Clip", graph.node("Where", missing, 0, graph.cast(u)), -FAR, FAR)

    parts = [u]
    if encoding.limit:
        share = graph.node("Div", u, encoding.limit)
        root = graph.node("Sqrt", graph.node("Add", graph.node("Mul", share, share), 1))
        parts = [graph.node("Div", u, root)]
    if len((ramps := encoding.ramps).sources):
        climb = graph.node("Gather", u, graph.whole(ramps.sources))
        climb = graph.node("Sub", climb, ramps.middles[:, None])
        climb = graph.node("Mul", climb, ramps.slopes[:, None] * RAMP)
        parts.append(graph.node("Clip", climb, -RAMP, RAMP))
    if len(encoding.flagged):
        parts.append(graph.cast(graph.node("Gather", missing, graph.whole(encoding.flagged))))
    return parts


def _categories(graph: Graph, columns: Columns) -> list[str]:
    if not (categories := columns.codec.encoding.categories):
        return []
    names = graph.metadata["categories"] = columns.names("text")
    graph.metadata["words"] = {category.column: category.words for category in categories}
    texts, parts = graph.input("categories", object, len(names)), []
    for category in categories:
        codes = _spellings(category, columns.blanks())
        code = graph.node(
            "LabelEncoder",
            graph.node("Gather", texts, graph.whole(names.index(category.column)), axis=1),
            domain="ai.onnx.ml",
            keys_strings=list(codes),
            values_int64s=list(codes.values()),
            default_int64=-1,
        )
        places = graph.whole(np.arange(len(category.words))[:, None])
        parts.append(graph.cast(graph.node("Equal", code, places)))
    return parts


def _spellings(category: Category, blanks: list[str]) -> dict[str, int]:
    """ONNX compares text exactly, so each word is listed in its usual cases too."""

    def cases(word: str) -> list[str]:
        return [word, word.lower(), word.upper(), word.title(), word.capitalize()]

    codes = dict.fromkeys((way for blank in blanks for way in cases(blank)), category.place(""))
    for word in category.words:
        codes |= {way: code for way in cases(word) if (code := category.place(way)) >= 0}
    return {word: code for word, code in codes.items() if code >= 0}


def _pixels(graph: Graph, codec: ImageCodec) -> str:
    """`ImageCodec.light_on_dark`, and then `ImageCodec.encode`."""
    (width, height), channels, pad = codec.size, codec.channels, codec.padding
    x = graph.input("pixels", np.uint8, height, width, *[channels] * (channels > 1))
    if channels > 1:
        x = graph.node("Transpose", x, perm=[0, 3, 1, 2])
    x = graph.cast(graph.node("Flatten", x))
    if codec.invert:
        rim = _rim((channels, height, width))
        light = graph.node("Greater", graph.node("MatMul", x, rim[:, None]), 127.5 * rim.sum())
        x = graph.node("Abs", graph.node("Sub", x, graph.node("Mul", graph.cast(light), 255)))
    if pad:
        maps = graph.reshape(x, channels, height, width)
        x = graph.node("Flatten", graph.node("Pad", maps, graph.whole([0] * 6 + [pad] * 2)))
    if codec.threshold is not None:
        x = graph.node("Mul", graph.ufunc(np.greater_equal, x, codec.threshold), 255)
    x = graph.node("Mul", x, codec.scale)
    return graph.node("Add", x, codec.offset) if codec.offset else x


def _rim(shape: tuple[int, int, int]) -> Array:
    """How often each pixel counts in the picture's border."""
    from backprop.images.pictures import border

    places = np.arange(np.prod(shape))
    return np.bincount(border(places.reshape(shape)).ravel(), minlength=len(places))
