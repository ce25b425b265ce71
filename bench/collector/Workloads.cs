// The work of workloads.c, line for line, for Mono.
using System;
using System.Diagnostics;
using System.Globalization;
using System.Threading;

sealed class Tree { public Tree Left, Right; }

sealed class Node { public Node Left, Right; public int I, J; }

sealed class Entry { public long Key; public Entry Next; public byte[] Value; }

sealed class Worker
{
    const int TickDepth = 9, TreesDepth = 18;
    const int StretchDepth = 18, GCBenchDepth = 16, Doubles = 500000, Rounds = 4;
    const int Entries = 4200000, Buckets = 1 << 22, ValueSize = 72;
    const int Requests = 10000000, RequestsPerWrite = 4;

    long checksum, lastTick, longestGap;

    void Tick()
    {
        long time = Stopwatch.GetTimestamp();
        longestGap = Math.Max(longestGap, time - lastTick);
        lastTick = time;
    }

    Tree MakeTree(int depth)
    {
        if (depth == 0) return new Tree();
        if (depth == TickDepth) Tick();
        Tree left = MakeTree(depth - 1), right = MakeTree(depth - 1);
        return new Tree { Left = left, Right = right };
    }

    long Count(Tree tree, int depth)
    {
        if (tree.Left == null) return 1;
        if (depth == TickDepth) Tick();
        return 1 + Count(tree.Left, depth - 1) + Count(tree.Right, depth - 1);
    }

    long BinaryTrees()
    {
        long sum = Count(MakeTree(TreesDepth + 1), TreesDepth + 1);
        Tree longLived = MakeTree(TreesDepth);
        for (int depth = 4; depth <= TreesDepth; depth += 2) {
            for (int i = 0; i < 1 << (TreesDepth - depth + 4); i++) {
                sum += Count(MakeTree(depth), depth);
                if (i % 64 == 0) Tick();
            }
        }
        return sum + Count(longLived, TreesDepth);
    }

    Node Populate(Node node, int depth)
    {
        if (depth == 0) return node;
        if (depth == TickDepth) Tick();
        Node left = node.Left = new Node(), right = node.Right = new Node();
        Populate(left, depth - 1);
        Populate(right, depth - 1);
        return node;
    }

    Node MakeNodes(int depth)
    {
        if (depth == 0) return new Node();
        if (depth == TickDepth) Tick();
        Node left = MakeNodes(depth - 1), right = MakeNodes(depth - 1);
        return new Node { Left = left, Right = right };
    }

    long Count(Node node, int depth)
    {
        if (node.Left == null) return 1;
        if (depth == TickDepth) Tick();
        return 1 + Count(node.Left, depth - 1) + Count(node.Right, depth - 1);
    }

    static int TreeSize(int depth) { return (1 << (depth + 1)) - 1; }

    long GCBenchRound()
    {
        long sum = MakeNodes(StretchDepth) != null ? 1 : 0;
        Node longLived = Populate(new Node(), GCBenchDepth);
        var doubles = new double[Doubles];
        for (int i = 0; i < Doubles / 2; i++) doubles[i] = 1.0 / (i + 1);
        for (int depth = 4; depth <= GCBenchDepth; depth += 2) {
            int iterations = 2 * TreeSize(StretchDepth) / TreeSize(depth);
            for (int i = 0; i < 2 * iterations; i++) {
                Node node = i < iterations ? Populate(new Node(), depth) : MakeNodes(depth);
                sum += node.Left != null ? 1 : 0;
                if (i % 64 == 0) Tick();
            }
        }
        return sum + Count(longLived, GCBenchDepth) + (long)(1 / doubles[1023]);
    }

    long GCBench()
    {
        long sum = 0;
        for (int round = 0; round < Rounds; round++) sum += GCBenchRound();
        return sum;
    }

    static byte[] NewValue(long fill)
    {
        var value = new byte[ValueSize];
        value[0] = (byte)fill;
        return value;
    }

    long Cache()
    {
        var buckets = new Entry[Buckets];
        for (long key = 0; key < Entries; key++) {
            buckets[key % Buckets] =
                new Entry { Key = key, Value = NewValue(key), Next = buckets[key % Buckets] };
            if (key % 256 == 0) Tick();
        }
        long sum = 0;
        ulong random = 1;
        for (int i = 0; i < Requests; i++) {
            random = random * 6364136223846793005 + 1442695040888963407;
            long key = (long)(random >> 33) % Entries;
            Entry entry = buckets[key % Buckets];
            while (entry.Key != key) entry = entry.Next;
            byte first = entry.Value[0];
            byte[] reply = NewValue(first + 1);
            if (i % RequestsPerWrite == 0) entry.Value = reply;
            sum += first;
            if (i % 256 == 0) Tick();
        }
        return sum;
    }

    void Run(string name)
    {
        lastTick = Stopwatch.GetTimestamp();
        checksum = name == "cache" ? Cache() : name == "gcbench" ? GCBench() : BinaryTrees();
        Tick();
    }

    static void Main(string[] args)
    {
        Worker first = new Worker(), second = new Worker();
        var clock = Stopwatch.StartNew();
        Thread other = args[0] == "two-threads" ? new Thread(() => second.Run(args[0])) : null;
        other?.Start();
        first.Run(args[0]);
        other?.Join();
        Console.WriteLine(string.Format(CultureInfo.InvariantCulture, "{0} {1:F6} {2:F6}",
            first.checksum + second.checksum, clock.Elapsed.TotalSeconds,
            Math.Max(first.longestGap, second.longestGap) * 1e3 / Stopwatch.Frequency));
    }
}
