// The work of trees.c, containers.c and splay.c, line for line, for Mono.
using System;
using System.Diagnostics;
using System.Globalization;
using System.Runtime.InteropServices;
using System.Threading;

sealed class Tree { public Tree Left, Right; }

sealed class Node { public Node Left, Right; public int I, J; }

sealed class Entry { public long Key; public Entry Next; public byte[] Value; }

sealed class Payload { public object Left, Right; }

sealed class Branch
{
    public long Key;
    public Branch Lesser, Greater;
    public Payload Payload;

    public Branch this[bool greater]
    {
        get { return greater ? Greater : Lesser; }
        set { if (greater) Greater = value; else Lesser = value; }
    }
}

sealed class Worker
{
    const int TickDepth = 9, TreesDepth = 18;
    const int StretchDepth = 18, GCBenchDepth = 16, Doubles = 500000, Rounds = 4;
    const int Entries = 4200000, Buckets = 1 << 22, ValueSize = 72;
    const int Requests = 10000000, RequestsPerWrite = 4;
    const int WalkNodes = 2000000, WalkGarbageTrees = 4000, WalkRounds = 40;
    const int FifoLength = 2000000, FifoItems = 30000000;
    const int BufferWindow = 8192, BufferSmallest = 16, BufferDoublings = 12, BufferCount = 600000;
    const int GraphNodes = 1000000, GraphSteps = 12000000, GraphStepsPerNode = 4;
    const int SplayNodes = 8000, SplayChanges = 200000, Keys = 1 << 30;
    const int PayloadDepth = 5, PayloadNumbersSize = 40, PayloadTextSize = 44;

    long checksum, lastTick, longestGap;
    ulong seed;

    int RandomBelow(int limit)
    {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        return (int)((seed >> 32) * (ulong)limit >> 32);
    }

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

    Node MakeExpression(int nodes)
    {
        if (nodes == 0) return null;
        var node = new Node { I = nodes, J = RandomBelow(100) };
        if (nodes >> TickDepth == 1) Tick();
        int onLeft = RandomBelow(nodes);
        node.Left = MakeExpression(onLeft);
        node.Right = MakeExpression(nodes - 1 - onLeft);
        return node;
    }

    long Evaluate(Node node)
    {
        if (node == null) return 0;
        if (node.I >> TickDepth == 1) Tick();
        return node.J + Evaluate(node.Left) + Evaluate(node.Right);
    }

    long TreeWalk()
    {
        Node expression = MakeExpression(WalkNodes);
        long sum = 0;
        for (int i = 0; i < WalkGarbageTrees; i++) sum += MakeTree(TickDepth) != null ? 1 : 0;
        for (int round = 0; round < WalkRounds; round++) sum += Evaluate(expression);
        return sum;
    }

    long Fifo()
    {
        Entry head = new Entry(), tail = head;
        long sum = 0;
        for (int i = 1; i < FifoItems; i++) {
            tail = tail.Next = new Entry { Key = i };
            if (i >= FifoLength) {
                Entry leaving = head;
                head = leaving.Next;
                leaving.Next = null;
                sum += leaving.Key;
            }
            if (i % 1024 == 0) Tick();
        }
        return sum;
    }

    [DllImport("libc")]
    static extern IntPtr memset(byte[] bytes, int fill, IntPtr size);

    static byte[] NewFilled(int size, int fill)
    {
        var bytes = new byte[size];
        memset(bytes, fill, (IntPtr)size);
        return bytes;
    }

    long Buffers()
    {
        var window = new byte[BufferWindow][];
        long sum = 0;
        for (int i = 0; i < BufferCount; i++) {
            int size = BufferSmallest << RandomBelow(BufferDoublings);
            byte[] buffer = NewFilled(size + RandomBelow(size), i);
            byte[] oldest = window[i % BufferWindow];
            sum += oldest != null ? oldest[0] : 0;
            window[i % BufferWindow] = buffer;
            if (i % 16 == 0) Tick();
        }
        return sum;
    }

    static void ReplaceNode(Node[] nodes, int index, int label)
    {
        var node = new Node { I = label };
        Node replaced = nodes[index];
        if (replaced != null) replaced.Left = replaced.Right = null;
        nodes[index] = node;
    }

    long Rewire()
    {
        var nodes = new Node[GraphNodes];
        for (int i = 0; i < GraphNodes; i++) {
            ReplaceNode(nodes, i, i);
            if (i % 256 == 0) Tick();
        }
        long sum = 0;
        for (int i = 0; i < GraphSteps; i++) {
            int target = RandomBelow(GraphNodes);
            if (i % GraphStepsPerNode == 0) ReplaceNode(nodes, target, i);
            Node source = nodes[RandomBelow(GraphNodes)];
            if (RandomBelow(2) != 0) source.Left = nodes[target];
            else source.Right = nodes[target];
            sum += source.I;
            if (i % 256 == 0) Tick();
        }
        return sum;
    }

    static Payload MakePayload(int depth, long key)
    {
        object left, right;
        if (depth > 0) {
            left = MakePayload(depth - 1, key);
            right = MakePayload(depth - 1, key);
        } else {
            left = NewFilled(PayloadNumbersSize, 1);
            right = NewFilled(PayloadTextSize, (byte)key);
        }
        return new Payload { Left = left, Right = right };
    }

    static long ReadPayload(Payload payload)
    {
        for (int depth = PayloadDepth; depth > 0; depth--) payload = (Payload)payload.Left;
        return ((byte[])payload.Right)[0];
    }

    static Branch SplayAt(Branch root, long key)
    {
        if (key == root.Key) return root;
        bool side = key > root.Key;
        Branch child = root[side];
        if (child == null) return root;
        bool nextSide = key > child.Key;
        Branch grandchild = key == child.Key ? null : child[nextSide];
        if (grandchild != null) {
            grandchild = SplayAt(grandchild, key);
            if (nextSide == side) {
                root[side] = child[!side];
                child[!side] = root;
                root = child;
            } else {
                child[nextSide] = grandchild[side];
                grandchild[side] = child;
            }
            child = grandchild;
        }
        root[side] = child[!side];
        child[!side] = root;
        return child;
    }

    Branch InsertRandom(Branch root)
    {
        long key;
        do {
            key = RandomBelow(Keys);
            root = root != null ? SplayAt(root, key) : null;
        } while (root != null && root.Key == key);
        var branch = new Branch { Payload = MakePayload(PayloadDepth, key), Key = key };
        if (root != null) {
            bool side = key > root.Key;
            branch[!side] = root;
            branch[side] = root[side];
            root[side] = null;
        }
        return branch;
    }

    static Branch RemoveNeighbour(Branch root, ref long sum)
    {
        Branch removed = root.Lesser != null ? SplayAt(root.Lesser, root.Key) : root;
        sum += ReadPayload(removed.Payload);
        if (root.Lesser == null) return root.Greater;
        root.Lesser = removed.Lesser;
        return root;
    }

    long Splay()
    {
        Branch root = null;
        long sum = 0;
        for (int i = 0; i < SplayNodes + SplayChanges; i++) {
            root = InsertRandom(root);
            if (i >= SplayNodes) root = RemoveNeighbour(root, ref sum);
            if (i % 4 == 0) Tick();
        }
        return sum;
    }

    long Work(string name)
    {
        switch (name) {
        case "gcbench": return GCBench();
        case "cache": return Cache();
        case "splay": return Splay();
        case "fifo": return Fifo();
        case "buffers": return Buffers();
        case "rewire": return Rewire();
        case "tree-walk": return TreeWalk();
        default: return BinaryTrees();
        }
    }

    void Run(string name)
    {
        lastTick = Stopwatch.GetTimestamp();
        checksum = Work(name);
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
