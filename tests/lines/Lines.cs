// Each case runs twice: once to throw from Leaf, and once on a thread of its name, to stay there.
// For each it prints the exception's trace, which has files and lines under `mono --debug`.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;

class Order { public int Id; }

class Shelf<T>
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Take(T item)
    {
        Console.Out.Flush();
        Lines.Leaf();
        GC.KeepAlive(item);
    }
}

class Lines : MarshalByRefObject
{
    [ThreadStatic] static bool stays;
    static readonly SemaphoreSlim arrived = new SemaphoreSlim(0);
    static readonly List<Exception> kept = new List<Exception>();
    static int counter;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Leaf()
    {
        if (!stays)
            throw new InvalidOperationException(Thread.CurrentThread.Name); // throw
        arrived.Release();
        Thread.Sleep(-1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Branch(bool left)
    {
        counter++;
        if (left) {
            Leaf();
            counter += 2;
        } else {
            counter += 3;
            Leaf();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Loop()
    {
        for (int i = 0; i < 5; i++) {
            try {
                if (i == 3)
                    Leaf();
            } finally {
                counter += i;
            }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Recurse(int depth)
    {
        if (depth == 0)
            Leaf();
        else
            Recurse(depth - 1);
        counter++;
    }

    static IEnumerable<int> Iterate()
    {
        yield return 1;
        Leaf();
        yield return 2;
    }

    // A handler keeps the arguments out of registers.
    [MethodImpl(MethodImplOptions.NoInlining)]
    void Save(Order order, int cents, double rate, string note, ref int total, bool isRush, long id)
    {
        try {
            cents++;
            Leaf();
        } finally {
            counter += (order.Id + cents + rate + note + total + isRush + id + this).Length;
        }
    }

    // Here they are dead by the call, and their registers hold something else.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Reuse(Order order, int cents)
    {
        for (int i = 0; i < cents; i++)
            counter += order.Id + cents;
        var other = new Order { Id = 8 };
        for (int i = 0; i < 3; i++) {
            Leaf();
            counter += other.Id;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Guid AfterStruct(int before, TimeSpan span, int after)
    {
        try {
            Leaf();
        } finally {
            counter += before + span.Days + after;
        }
        return Guid.Empty;
    }

    static void Run(string name, Action action)
    {
        new Thread(() => {
            try {
                action();
            } catch (InvalidOperationException error) {
                kept.Add(error);
                Console.WriteLine(name + "|" + error.StackTrace.Replace('\n', '|'));
            }
            stays = true;
            action();
        }) { Name = name, IsBackground = true }.Start();
        arrived.Wait();
    }

    public void RunInDomain()
    {
        Run("domain", () => Loop());
    }

    static void Main()
    {
        Run("left", () => Branch(true));
        Run("right", () => Branch(false));
        Run("loop", Loop);
        Run("recurse", () => Recurse(5));
        Run("shared", () => new Shelf<string>().Take("x"));
        Run("generic", () => new Shelf<int>().Take(1));
        Run("iterator", () => {
            foreach (int each in Iterate())
                counter += each;
        });
        Run("save", () => new Lines().Save(new Order { Id = 7 }, -43, 1.5, "why", ref counter, true, 9));
        Run("reuse", () => Reuse(new Order { Id = 7 }, 2));
        Run("struct", () => AfterStruct(1, TimeSpan.Zero, 2));
        ((Lines)AppDomain.CreateDomain("second").CreateInstanceFromAndUnwrap(
            typeof(Lines).Assembly.Location, "Lines")).RunInDomain();
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}
