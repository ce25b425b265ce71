// Loads and unloads app domains on request, or without rest after "churn". Each has classes, statics
// and handles of its own, which Mono frees with it.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Threading;

static class Unloading {
    static readonly List<object> kept = new List<object>();
    [ThreadStatic] static object perThread;
    static AppDomain guestDomain;

    static void Visit() {
        var module = AppDomain.CurrentDomain
            .DefineDynamicAssembly(new AssemblyName("Plugin"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Plugin");
        for (int i = 0; i < 8; i++) {
            var builder = module.DefineType("Plugin.Guest" + i, TypeAttributes.Public);
            builder.DefineField("self", typeof(object), FieldAttributes.Public | FieldAttributes.Static);
            Type type = builder.CreateType();
            object guest = perThread = Activator.CreateInstance(type);
            type.GetField("self").SetValue(null, guest);
            kept.Add(guest);
            GCHandle.Alloc(guest);
        }
    }

    static void Unload() {
        if (guestDomain != null)
            AppDomain.Unload(guestDomain);
        guestDomain = null;
    }

    static void Load() {
        Unload();
        guestDomain = AppDomain.CreateDomain("guest");
        guestDomain.DoCallBack(Visit);
    }

    static void Churn() {
        for (;;)
            Load();
    }

    static string Answer(string request) {
        if (request == "unload")
            Unload();
        else
            Load();
        if (request == "churn") {
            Unload();
            new Thread(Churn) { IsBackground = true }.Start();
        }
        return Driver.Json();
    }

    static void Main() {
        Driver.Serve(Answer);
    }
}
