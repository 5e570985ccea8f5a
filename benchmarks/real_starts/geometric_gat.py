"""A graph attention network with PyTorch Geometric, up to its first training step."""

import torch
from torch_geometric.datasets import FakeDataset
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GAT

graphs = FakeDataset(num_graphs=200, avg_num_nodes=500, task="node")
model = GAT(64, 128, num_layers=3, out_channels=10, heads=4).cuda()
optimizer = torch.optim.Adam(model.parameters())
batch = next(iter(DataLoader(graphs, batch_size=32))).cuda()
loss = torch.nn.functional.cross_entropy(model(batch.x, batch.edge_index), batch.y)
loss.backward()
optimizer.step()
print("ready", loss.item(), flush=True)
