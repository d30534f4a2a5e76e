import torch


class Model(torch.nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(features, features)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.linear(x)).sum(1)


def get_inputs() -> list[torch.Tensor]:
    return [torch.randn(128, 1000)]


def get_init_inputs() -> list[int]:
    return [1000]
