"""Graph commands against naive algorithms, on seeded random heaps in all three spaces."""

import random
import unittest
from collections import Counter

import harness
from analysis.built import build

CLASSES = "ABCD"


class Model:
    def __init__(self, rng):
        count = rng.randint(20, 120)
        self.classes = [rng.choice(CLASSES) for _ in range(count)]
        self.lengths = [rng.choice((0, 1, 2, 2, 3, 5, 40, 1500)) for _ in range(count)]
        self.links = {}
        for node, length in enumerate(self.lengths):
            for slot in rng.sample(range(length), min(length, rng.randint(0, 3))):
                self.links[node, slot] = (node + rng.randint(-3, rng.choice((4, count)))) % count
        self.roots = {f"root{i}": rng.randrange(count) for i in range(rng.randint(1, 4))}
        self.lines = [f"node {name} {length}" for name, length in zip(self.classes, self.lengths)]
        self.lines[count // 2:count // 2] = ["collect", "collect"]
        self.lines += [f"link {node} {slot} {to}" for (node, slot), to in self.links.items()]
        self.lines += [f"root {name} {node}" for name, node in self.roots.items()]

    def size(self, node):
        return 16 + 8 * self.lengths[node]

    def distances(self, starts, without=None):
        """`without` is a node, or the name of a class."""
        gone = {node for node, name in enumerate(self.classes) if without in (node, name)}
        found = {node: 0 for node in starts if node not in gone}
        queue = list(found)
        for node in queue:
            for (source, _), target in self.links.items():
                if source == node and target not in found and target not in gone:
                    found[target] = found[node] + 1
                    queue.append(target)
        return found

    def live(self, without=None):
        return self.distances(self.roots.values(), without)


class RandomHeaps(unittest.TestCase):
    def each_heap(self):
        rng = random.Random(f"{harness.seed()}{self.id()}")
        for _ in range(6):
            model = Model(rng)
            with build(model.lines) as fixture:
                yield rng, model, fixture

    def follow(self, model, fixture, path):
        """Checks each step against the model, and returns the node at the end."""
        node = model.roots[path["root"]["name"]]
        for index, step in enumerate(path["steps"]):
            if index:
                node = model.links[node, int(step["via"].strip("[]"))]
            self.assertEqual((step["address"], step["class"]),
                             (fixture.addresses[node], model.classes[node]))
        return node

    def test_retained_sizes(self):
        for _, model, fixture in self.each_heap():
            live = set(model.live())
            freed = {node: live - set(model.live(without=node)) for node in live}
            answer = harness.query(fixture.live, "retained")
            self.assertEqual({each["address"]: each["retained"] for each in answer["objects"]},
                             {fixture.addresses[node]: sum(map(model.size, freed[node]))
                              for node in live})
            sizes = [each["retained"] for each in answer["objects"]]
            self.assertEqual(sizes, sorted(sizes, reverse=True))
            by_class = {name: set().union(*(freed[n] for n in live if model.classes[n] == name))
                        for name in {model.classes[node] for node in live}}
            self.assertEqual({each["name"]: each["retained"] for each in answer["classes"]},
                             {name: sum(map(model.size, nodes)) for name, nodes in by_class.items()})

    def test_what_would_be_freed_with_a_class(self):
        for _, model, fixture in self.each_heap():
            for name in set(model.classes):
                freed = set(model.live()) - set(model.live(without=name))
                size = sum(map(model.size, freed))
                answer = harness.query(fixture.live, "retained", name)
                self.assertEqual((answer["retained_objects"], answer["retained"]),
                                 (len(freed), size))
                harness.run(fixture.live, "check", f"retained({name}) == {size}")

    def test_paths_to_an_object(self):
        for rng, model, fixture in self.each_heap():
            live = sorted(model.live())
            for node in rng.sample(live, min(3, len(live))) + [rng.randrange(len(model.classes))]:
                paths = harness.query(fixture.live, "why", fixture.addresses[node])["paths"]
                lengths = {name: model.distances([start]).get(node)
                           for name, start in model.roots.items()}
                self.assertEqual({path["root"]["name"]: len(path["steps"]) - 1 for path in paths},
                                 {name: n for name, n in lengths.items() if n is not None})
                self.assertEqual(paths, sorted(paths, key=lambda path: len(path["steps"])))
                for path in paths:
                    self.assertEqual(self.follow(model, fixture, path), node)

    def test_paths_to_a_class_and_live_counts(self):
        for rng, model, fixture in self.each_heap():
            live, name = model.live(), rng.choice(CLASSES)
            counts = Counter(model.classes[node] for node in live)
            classes = harness.query(fixture.live, "histogram", "--live")["classes"]
            self.assertEqual({each["name"]: each["count"] for each in classes}, counts)
            listed = harness.query(fixture.live, "objects", name, "--live")["objects"]
            self.assertCountEqual([each["address"] for each in listed],
                                  [fixture.addresses[n] for n in live if model.classes[n] == name])
            answer = harness.query(fixture.live, "why", name)
            self.assertEqual(sum(path["count"] for path in answer["paths"]), counts[name])
            self.assertEqual(answer["unreachable"], model.classes.count(name) - counts[name])
            for path in answer["paths"]:
                node = self.follow(model, fixture, path)
                self.assertEqual((model.classes[node], len(path["steps"]) - 1), (name, live[node]))

    def test_referrers_in_a_dense_graph_are_each_listed_but_not_each_time(self):
        count = 200
        lines = [f"node Cell {count}"] * count + ["root all 0"]
        lines += [f"link {node} {to} {to}" for node in range(count) for to in range(count)]
        with build(lines) as fixture:
            for limit, repeats in ([], range(10000, 10000 + count)), (["--limit", 0], [39801]):
                entries = [harness.query(fixture.live, "referrers", fixture.addresses[0], *limit)]
                for entry in entries:
                    entries += entry["referrers"]
                followed = [each["address"] for each in entries
                            if not each.get("cycle") and not each.get("repeated")]
                self.assertCountEqual(followed, fixture.addresses)
                self.assertIn(len(entries) - count, repeats)
                self.assertEqual(len(entries) - 1 + sum(each.get("left_out", 0) for each in entries),
                                 count * count)

    def test_referrers(self):
        for rng, model, fixture in self.each_heap():
            live, start = model.live(), rng.choice(list(model.links.values()))
            number = {address: node for node, address in enumerate(fixture.addresses)}
            answer = harness.query(fixture.live, "referrers", fixture.addresses[start], "--depth", 200)
            pending, followed = [(answer, [start])], []
            for entry, trail in pending:
                followed.append(trail[-1])
                self.assertCountEqual(
                    [(number[each["address"]], each["offset"]) for each in entry["referrers"]],
                    [(node, 16 + 8 * slot) for (node, slot), to in model.links.items()
                     if to == trail[-1]])
                for each in entry["referrers"]:
                    node = number[each["address"]]
                    self.assertEqual((each["reachable"], each["cycle"]), (node in live, node in trail))
                    if not each["cycle"] and not each["repeated"]:
                        pending.append((each, trail + [node]))
            self.assertCountEqual(followed, [node for node in range(len(model.classes))
                                             if start in model.distances([node])])


if __name__ == "__main__":
    harness.main()
