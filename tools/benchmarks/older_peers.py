"""Times a peer that needs Python 3.8, and prints JSON: older_peers.py PEER EDGES [VECTORS.npz]"""

import json
import sys
import time
from importlib.metadata import version

import numpy as np


def stellargraph_epoch(edges: str) -> float:
    """CPU seconds of an epoch, at 10 hops and dimension 128, once the model has been traced."""
    import pandas as pd
    import tensorflow as tf
    from stellargraph import StellarGraph
    from stellargraph.layer import WatchYourStep
    from stellargraph.losses import graph_log_likelihood
    from stellargraph.mapper import AdjacencyPowerGenerator

    graph = StellarGraph(
        edges=pd.DataFrame(np.loadtxt(edges, dtype=int), columns=["source", "target"])
    )
    generator = AdjacencyPowerGenerator(graph, num_powers=10)
    inputs, outputs = WatchYourStep(
        generator, num_walks=80, embedding_dimension=128
    ).in_out_tensors()
    model = tf.keras.Model(inputs=inputs, outputs=outputs)
    model.compile(loss=graph_log_likelihood, optimizer=tf.keras.optimizers.Adam(1e-3))
    batch = 64
    flow = generator.flow(batch_size=batch)
    model.fit(flow, steps_per_epoch=2, verbose=0)
    start = time.process_time()
    model.fit(flow, steps_per_epoch=graph.number_of_nodes() // batch, verbose=0)
    return time.process_time() - start


def pecanpy_embedding(edges: str, output: str) -> float:
    """CPU seconds of its walks and training, with its own defaults, in its mode for p = q = 1."""
    from pecanpy.pecanpy import FirstOrderUnweighted

    graph = FirstOrderUnweighted(workers=1)
    graph.read_edg(edges, weighted=False, directed=False, delimiter=" ")
    start = time.process_time()
    vectors = graph.embed(dim=128)
    seconds = time.process_time() - start
    np.savez(output, ids=graph.nodes, vectors=vectors)
    return seconds


if __name__ == "__main__":
    peer, *files = sys.argv[1:]
    seconds = stellargraph_epoch(*files) if peer == "stellargraph" else pecanpy_embedding(*files)
    print(json.dumps({"seconds": seconds, "version": version(peer)}))
