// One object with a field of every kind. Any request answers with the addresses.
using System;
using System.Collections.Generic;

namespace Fields {
    enum Mood : short { Calm = 1, Angry = -2, Sleepy = 300 }
    struct Point { public int x, y; }
    struct Label { public Point at; public string text; }

    class Animal { public int legs = 4; public string name = "Zoë \"the\" \u001b[31m😀"; }
    class Mammal<T> : Animal { public T litter; }
    class Cat : Mammal<long> {
        const int Constant = 1;
        static int shared = Constant;
        public Mood mood = Mood.Angry;
        public DayOfWeek day = DayOfWeek.Friday;
        public Label label = new Label { at = new Point { x = -3, y = 7 }, text = "collar" };
        public KeyValuePair<byte, double> pair = new KeyValuePair<byte, double>(200, 0.25);
        public bool hungry = true;
        public char initial = 'é';
        public float weight = 4.5f;
        public ulong hairs = 1UL << 40;
        public sbyte lives = -9;
        public Cat friend = null;
        public int[] meals = { 10, -20, 30 };
        public Point[] walk = { new Point { x = 1, y = 2 }, new Point { x = 3, y = 4 } };
        public Mood[] moods = { Mood.Sleepy, Mood.Calm };
        public short[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
        public object boxed = Mood.Sleepy;
    }

    static class Program {
        static readonly Cat cat = new Cat { litter = -5000000000 };

        static void Main() {
            Driver.Serve(request => Driver.Json(
                "cat", Driver.Hex(cat), "name", Driver.Hex(cat.name), "text",
                Driver.Hex(cat.label.text), "meals", Driver.Hex(cat.meals), "walk",
                Driver.Hex(cat.walk), "moods", Driver.Hex(cat.moods), "grid", Driver.Hex(cat.grid),
                "boxed", Driver.Hex(cat.boxed)));
        }
    }
}
