// Threads that never come out of a damaged collection, and busy ones that do. Each cycle is what a
// race leaves behind, made certain by reflection.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Spins {

class Router {
    public Dictionary<int, int> routes = new Dictionary<int, int>();
    public HashSet<int> seen = new HashSet<int>();
    public SortedDictionary<int, string> prices = new SortedDictionary<int, string>();
    public LinkedList<int> recent = new LinkedList<int>();

    [MethodImpl(MethodImplOptions.NoInlining)] public void Forget(int key) { routes.Remove(key); }
    [MethodImpl(MethodImplOptions.NoInlining)] public void Unsee(int key) { seen.Remove(key); }
    [MethodImpl(MethodImplOptions.NoInlining)] public void Quote() { prices.ContainsKey(-1); }
    [MethodImpl(MethodImplOptions.NoInlining)] public void Touch() { recent.Contains(-1); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Sum() {
        int sum = 0;
        for (var node = recent.First; node != null; node = node.Next)
            sum += node.Value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Churn() {
        routes.Clear(); seen.Clear(); prices.Clear(); recent.Clear();
        for (int i = 0; i < 2000; i++)
            routes[i * 7] = i;
        for (int i = 0; i < 50; i++) {
            seen.Add(i);
            prices[i] = "";
            recent.AddLast(i);
        }
    }
}

class Program {
    static Router router = new Router();

    static FieldInfo Field(object owner, string name) {
        for (var type = owner.GetType(); ; type = type.BaseType)
            foreach (var field in type.GetFields((BindingFlags)~0 & ~BindingFlags.Static))
                if (new[] { name, "_" + name, "m_" + name, "<" + name + ">k__BackingField" }
                        .Contains(field.Name))
                    return field;
    }

    static object Get(object owner, string name) { return Field(owner, name).GetValue(owner); }

    // Returns a missing key that has the bucket of slot 0, which then leads to itself.
    static int TieSlot(object table, string slots) {
        var array = (Array)Get(table, slots);
        object slot = array.GetValue(0);
        Field(slot, "next").SetValue(slot, 0);
        array.SetValue(slot, 0);
        return array.Length;
    }

    static void Start(int count, Action work) {
        for (int i = 0; i < count; i++)
            new Thread(() => work()) { Name = "request" + i, IsBackground = true }.Start();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Settle(double x) {
        while (x != -1)
            x = x * 0.5 + 1;
    }

    static void Main(string[] arguments) {
        string way = arguments[0];
        for (int i = 0; i < (way == "large" ? 50000 : 20); i++)
            router.routes[i] = i;
        for (int i = 0; i < 20; i++) {
            router.seen.Add(i);
            router.prices[i] = "price";
            router.recent.AddLast(i);
        }
        if (way == "dictionary" || way == "large" || way == "unused") {
            int key = TieSlot(router.routes, "entries");
            if (way != "unused")
                Start(way == "large" ? 1 : 2, () => router.Forget(key));
        } else if (way == "set") {
            int key = TieSlot(router.seen, "slots");
            Start(1, () => router.Unsee(key));
        } else if (way == "tree") {
            object root = Get(Get(router.prices, "set"), "root"), child = Get(root, "Left");
            Field(child, "Left").SetValue(child, root);
            Start(1, router.Quote);
        } else if (way == "list" || way == "walk") {
            Field(router.recent.Last, "next").SetValue(router.recent.Last, router.recent.Find(5));
            Start(1, way == "list" ? (Action)router.Touch : () => router.Sum());
        } else if (way == "churn") {
            Start(1, () => { for (;;) router.Churn(); });
        } else if (way == "loop") {
            Start(1, () => Settle(0));
            new Thread(() => { for (;;) Thread.Sleep(5); }) { Name = "poller" }.Start();
        }
        Thread.Sleep(100);
        Console.WriteLine("ready");
        Console.ReadLine();
        Environment.Exit(0);
    }
}

}
