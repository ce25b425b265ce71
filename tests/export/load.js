// Loads a .heapsnapshot with the code behind DevTools' Memory panel, and lists what that finds.
async (text) => {
    const worker = await import(location.href);
    const events = [];
    const dispatcher = new worker.HeapSnapshotWorkerDispatcher.HeapSnapshotWorkerDispatcher(
        (event) => events.push(event));
    const loader = new worker.HeapSnapshotLoader.HeapSnapshotLoader(dispatcher);
    loader.write(text);
    loader.close();
    const channel = new MessageChannel();
    new worker.HeapSnapshot.SecondaryInitManager(channel.port2);
    const snapshot = await loader.buildSnapshot(channel.port1);

    const nodes = [];
    for (const each = snapshot.allNodes(); each.hasNext(); each.next()) {
        const node = each.item(), edges = [];
        for (const edge = node.edges(); edge.hasNext(); edge.next())
            edges.push([String(edge.item().name()), edge.item().node().name()]);
        nodes.push({type: node.type(), name: node.name(), size: node.selfSize(),
                    retained: node.retainedSize(), distance: node.distance(), edges});
    }
    const classes = Object.values(snapshot.aggregatesWithFilter({}))
        .map((row) => ({name: row.name, count: row.count, retained: row.maxRet}));
    return {nodes, classes, problems: events.filter((event) => event.eventName !== "ProgressUpdate")};
}
