// Holds large objects of differing sizes. "add" makes 50 more, "halve" drops every other one.
// Both answer with the number held and their bytes.
using System.Collections.Generic;

struct Cell { public long value; }

static class Large {
    static readonly List<Cell[]> held = new List<Cell[]>();

    static string Change(string request) {
        for (int i = 0; request == "add" && i < 50; i++)
            held.Add(new Cell[1100 + 7 * held.Count]);
        for (int i = held.Count - 1; request == "halve" && i >= 0; i -= 2)
            held.RemoveAt(i);
        long bytes = 0;
        foreach (var cells in held)
            bytes += 32 + 8 * cells.Length;
        return Driver.Json("count", held.Count, "bytes", bytes);
    }

    static void Main() {
        Driver.Serve(Change);
    }
}
