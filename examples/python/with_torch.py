import kcheck
import torch

model = torch.nn.Sequential(torch.nn.Embedding(1000, 64), torch.nn.LayerNorm(64)).cuda()
tokens = torch.randint(1000, (8, 128), device="cuda")

with kcheck.torch.checking() as session:
    torch.compile(model)(tokens).square().sum().backward()
print(session.summary())
