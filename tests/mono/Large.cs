// Holds large objects of differing sizes. "add" makes 50 more, "halve" drops every other one.
// Both answer with the number held and their bytes.
// With an argument it fills the statics of Texts and Tables.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Text;

struct Cell { public long value; }

static class Texts {
    public static StringBuilder log;
    public static string page;
    public static List<int> numbers;

    public static void Fill() {
        log = new StringBuilder();
        numbers = new List<int>();
        for (int i = 0; i < 150000; i++) {
            log.Append("0123456789");
            numbers.Add(i);
        }
        page = new string('x', 4000000);
    }
}

static class Tables {
    public static Dictionary<int, int> byInt = new Dictionary<int, int>();
    public static Dictionary<long, int> byLong = new Dictionary<long, int>();
    public static Dictionary<string, int> byName = new Dictionary<string, int>();
    public static Dictionary<Guid, int> byGuid = new Dictionary<Guid, int>();
    public static Dictionary<string, int> anyCase =
        new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase);
    public static ConcurrentDictionary<string, int> concurrent =
        new ConcurrentDictionary<string, int>();
    public static Hashtable untyped = new Hashtable();

    public static void Fill() {
        for (int i = 0; i < 150000; i++) {
            string name = "s\u00fc\u00df" + i;
            var id = new Guid(i, 0x1234, 0x5678, 0x9a, 0xbc, 0xde, 0xf1, 2, 3, 4, 5);
            byInt[-i] = byLong[i * 10000000000] = byGuid[id] = i;
            untyped[name] = byName[name] = anyCase[name] = concurrent[name] = i;
        }
        byInt.Remove(-7);
    }
}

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

    static void Main(string[] arguments) {
        if (arguments.Length > 0) {
            Texts.Fill();
            Tables.Fill();
        }
        Driver.Serve(Change);
    }
}
