"""usage: generate.py FIRST_SEED COUNT [--accessors]

Prints C functions that index arrays across safepoints, one for each seed. Every pointer in their
source is inside its array, but the terms of each index are large and cancel, so an optimiser that
regroups them is left with a pointer outside it.
"""

import random
import sys

LENGTH = 200

PRELUDE = """\
#include <string.h>
#include "tests/tenure/shapes/shapes.h"
struct triple { int32_t first, second, third; };
struct pair { int64_t first; int32_t second, third; };
struct wide { int64_t first, second, third; };
static inline uintptr_t tag(void *array)
{
    uintptr_t value = (uintptr_t)array + 1;
    __asm__("" : "+r"(value));
    return value;
}
#define ARRAY(name, type) struct name##_array { tenure_array header; type at[]; }
"""
# Bytes need no scaling, which leaves an optimiser the most freedom.
ELEMENTS = [*["uint8_t"] * 4, "uint16_t", "uint32_t", "uint64_t", "uint64_t", "double",
            "struct triple", "struct pair", "struct wide", "tenure_ref"]
STYLES = ["member", "member", "pointer", "bytes", "tagged"]


def array_struct(element):
    return f"{element.split()[-1]}_array"


class Shape:
    """One function. `ranges` has the least and greatest value of each variable in scope."""

    def __init__(self, seed, accessors):
        self.seed = seed
        self.accessors = accessors
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.arguments = {"n": self.pick([3, 4, 5]),
                          **{name: self.random.randrange(700, 3000) for name in "xyz"}}
        self.ranges = {name: (self.arguments[name],) * 2 for name in "xyz"}
        self.integer = self.pick(["long"] * 5 + ["size_t"] * 2 + ["int", "int", "unsigned"])
        self.arrays = {name: (self.pick(ELEMENTS), self.pick(STYLES))
                       for name in "abc"[:self.pick([1, 1, 1, 2, 2, 3])]}
        self.formulas = []
        self.serial = 0

    def chance(self, share):
        return self.random.random() < share

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def formula(self):
        """Terms (factor, variable). Optimisers look for ones that recur, so most are reused."""
        usable = [terms for terms in self.formulas if all(name in self.ranges for _, name in terms)]
        terms = list(self.pick(usable)) if usable and self.chance(0.7) else [
            (self.pick([1, 1, 1, -1, -1, 2, 3, 8]), name)
            for name in self.random.sample("xyz", self.pick([0, 1, 1, 1, 1, 2, 2]))]
        used = {name for _, name in terms}
        terms += [(self.pick([1, 1, 1, -1, 2, 3]), name) for name in self.ranges
                  if name not in used | set("xyzuv") and self.chance(0.8)]
        low = self.bounds(terms)[0]
        spare = [name for name in "uv" if name not in self.arguments]
        if spare and abs(low) > LENGTH and self.chance(0.4):
            self.arguments[spare[0]] = abs(low)
            self.ranges[spare[0]] = (abs(low), abs(low))
            terms.append((-1 if low > 0 else 1, spare[0]))
        self.formulas.append(terms)
        return terms

    def bounds(self, terms):
        ends = [sorted(factor * end for end in self.ranges[name]) for factor, name in terms]
        return sum(low for low, _ in ends), sum(high for _, high in ends)

    def index(self, room=0):
        """An expression that is in bounds, and stays so if up to `room` is added."""
        terms = self.formula()
        low, high = self.bounds(terms)
        if high - low + room + 8 > LENGTH:
            return self.index(room)
        constant = self.random.randrange(8) - low
        if self.chance(0.25):  # as in (year - 1900) * 12 + month
            parts = [(factor, f"({name} - {self.ranges[name][0]})") for factor, name in terms]
            constant += sum(factor * self.ranges[name][0] for factor, name in terms)
        else:
            parts = list(terms)
        words = [(factor < 0, name if abs(factor) == 1 else f"{abs(factor)} * {name}")
                 for factor, name in parts] + [(constant < 0, str(abs(constant)))]
        if self.chance(0.3):
            self.random.shuffle(words)
        return " ".join(f"{'-' if minus else '+'} {word}" for minus, word in words).lstrip("+ ")

    def address(self, array, index):
        element, style = self.arrays[array]
        if element == "tenure_ref":
            return f"tenure_slot({array}, {index})"
        if self.accessors:
            return f"&TENURE_AT({array}->at, {index})"
        if style == "member":
            return f"&{array}->at[{index}]"
        if style == "tagged":
            return f"&((struct {array_struct(element)} *)(tagged_{array} - 1))->at[{index}]"
        if style == "pointer":
            return f"(({element} *)tenure_elements({array}) + ({index}))"
        return f"({element} *)((char *){array} + 16 + ({index}) * sizeof({element}))"

    def place(self, array, address):
        member = self.pick(["first", "second", "third"])
        return f"({address})->{member}" if "struct" in self.arrays[array][0] else f"*({address})"

    def read(self, array, address):
        if self.arrays[array][0] == "tenure_ref":
            return f"(uintptr_t)tenure_load({address})"
        return f"(uint64_t)({self.place(array, address)}" + (
            " > 0)" if self.arrays[array][0] == "double" else ")")

    def write(self, array, address, value):
        if self.arrays[array][0] == "tenure_ref":
            return f"tenure_store({address}, old_object);"
        return f"{self.place(array, address)} = {value};"

    def any_element(self):
        array = self.pick(list(self.arrays))
        return array, self.address(array, self.index())

    def safepoint(self):
        return self.pick(["safepoint();", "safepoint();", "if (yes) safepoint();",
                          "if (__builtin_expect(yes, 0)) safepoint();",
                          f"safepoint_with({self.pick(list(self.ranges))});"])

    def access(self):
        kind = self.pick(["read"] * 4 + ["write", "copy"])
        if kind == "read":
            return f"sum = sum * 3 + {self.read(*self.any_element())};"
        value = "sum & 63" if kind == "write" else f"{self.read(*self.any_element())} & 63"
        return self.write(*self.any_element(), value)

    def neighbours(self):
        """As in a stencil, where a value that one step loads is wanted by the next."""
        array, index = self.pick(list(self.arrays)), self.index(3)
        return "".join(f"sum += {self.read(array, self.address(array, f'{index} + {step}'))};"
                       + (self.safepoint() if self.chance(0.7) else "") for step in range(3))

    def relative(self):
        """Counted from another element, as when a decompressor copies from a distance back."""
        array = self.pick(list(self.arrays))
        distance = self.pick(["-8 * (long)n", "8 * (long)n",
                              f"{self.arguments['x'] - 30} - (long)x"])
        if self.accessors or self.arrays[array][0] == "tenure_ref":
            address = self.address(array, f"{self.index(80)} + 40 + {distance}")
        else:
            address = f"{self.address(array, f'{self.index(80)} + 40')} + ({distance})"
        return f"sum += {self.read(array, address)};"

    def bulk(self):
        """A loop without a safepoint, which may become vector code or a call of memset."""
        array, other = self.pick(list(self.arrays)), self.pick(list(self.arrays))
        here, there = (self.address(name, f"{self.index(40)} + k") for name in (array, other))
        body = self.pick([f"sum += {self.read(array, here)};", self.write(array, here, "0"),
                          self.write(array, here, f"{self.read(other, there)} & 63")])
        count = self.pick(["8 * n", "8 * n", "32", "4"])
        return f"for ({self.integer} k = 0; k < {count}; k++) {body}"

    def cursor(self):
        """A pointer into the middle of an array, which then steps through it."""
        array = self.pick(list(self.arrays))
        if self.accessors:
            return self.access()
        name, step = self.fresh("p"), self.pick([1, 2, -1, -3])
        start = self.address(array, f"{self.index(40)} + 20")
        use = f"{self.safepoint()} sum += {self.read(array, f'{name} + {self.pick([0, 1, -1])}')};"
        element, count = self.arrays[array][0], self.pick(["(long)n", "3"])
        head = self.pick([f"long k = 0; k < {count}; k++,",
                          f"{element} *end = {name} + {count} * {step}; {name} != end;"])
        return f"{element} *{name} = {start};\nfor ({head} {name} += {step}) {{{use}}}"

    def either(self):
        """One of two addresses, chosen before a safepoint and used after it."""
        array, name = self.pick(list(self.arrays)), self.fresh("p")
        first, second = (self.address(array, self.index()) for _ in range(2))
        return (f"{self.arrays[array][0]} *{name} = yes ? {first} : {second};"
                f"{self.safepoint()} sum += {self.read(array, name)};")

    def copy_bytes(self):
        array = self.pick(list(self.arrays))
        to, start = (self.address(array, self.index(16)) for _ in range(2))
        return f"memmove({to}, {start}, {self.pick(['2 * n', '16'])});"

    def loop(self, depth):
        name = self.fresh("i")
        count = self.pick(["n", "n", "n", "3"])
        start = self.pick(["0", "0", "1", "x", "y", "1900"])
        low = self.arguments.get(start) or int(start)
        self.ranges[name] = (low, low + (self.arguments.get(count) or int(count)) - 1)
        end = f"{start} + {count}"
        head = self.pick([f"{name} = {start}; {name} < {end}; {name}++"] * 2 + [
            f"{name} = {start}; {name} != {end}; {name}++", f"{name} = {end}; {name}-- > {start};"])
        body = self.block(depth + 1)
        del self.ranges[name]
        return f"for ({self.integer} {head}) {{\n{body}\n}}"

    def branch(self, depth):
        test = self.pick(["yes", "!yes", "sum & 1", "x > y", "n > 3"])
        otherwise = f" else {{\n{self.block(depth + 1)}\n}}" if self.chance(0.5) else ""
        return f"if ({test}) {{\n{self.block(depth + 1)}\n}}{otherwise}"

    def statement(self, depth):
        kinds = [self.access] * 5 + [self.neighbours] * 3 + [
            self.relative, self.relative, self.bulk, self.cursor, self.either, self.copy_bytes]
        if depth < 2:
            kinds += [lambda: self.loop(depth)] * (4 - 2 * depth) + [lambda: self.branch(depth)]
        return self.pick(kinds)()

    def block(self, depth):
        count = self.pick([1, 1, 2] if depth else [1, 2, 3])
        return "\n".join(f"{self.safepoint() if self.chance(0.8) else ''} {self.statement(depth)}"
                         for _ in range(count))

    def allocation(self, name):
        element = self.arrays[name][0]
        size = f"{LENGTH} * sizeof({element})"
        return f"struct {array_struct(element)} *{name} = " + self.pick([
            *[f"new_array({size});"] * 4,
            f"tenure_alloc_array(thread, bytes_class, {size}); watch_array({name});"
        ]) + f"\nuintptr_t tagged_{name} = tag({name});"

    def function(self):
        numbers = " ".join(f"{self.integer} {name} = given_{name};" for name in "nxyzuv")
        return "\n".join([
            f"static uint64_t shape_{self.seed}"
            f"({', '.join(f'long given_{name}' for name in 'nxyzuv')})\n{{",
            numbers, "uint64_t sum = 0;", *map(self.allocation, self.arrays), self.block(0),
            "return sum;\n}"])

    def row(self):
        values = ", ".join(str(self.arguments.get(name, 0)) for name in "nxyzuv")
        return f"{{shape_{self.seed}, {{{values}}}}},"


def source(seeds, accessors=False):
    shapes = [Shape(seed, accessors) for seed in seeds]
    arrays = [f"ARRAY({each.split()[-1]}, {each});" for each in dict.fromkeys(ELEMENTS)]
    return "\n".join([PRELUDE, *arrays, *(shape.function() for shape in shapes),
                      "const struct shape shapes[] = {", *(shape.row() for shape in shapes), "};",
                      f"const size_t shape_count = {len(shapes)};\n"])


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    print(source(range(first, first + count), "--accessors" in sys.argv), end="")
