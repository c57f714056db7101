"""Models are captured from the real PyTorch, and its own `backward` is the judge."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from backsweep.engine import capture
from backsweep.engine.capture import CaptureError
from backsweep.engine.limits import Limits
from backsweep.server.answers.table import QUESTIONS
from torch import nn
from torch.nn import functional as F  # noqa: N812


class SmallCnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(1, 2, 3, padding=1), nn.BatchNorm2d(2)
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.25), nn.Linear(18, 3))

    def forward(self, image, label):
        x = F.max_pool2d(F.relu(self.norm(self.conv(image)), inplace=True), 2)
        return F.cross_entropy(self.head(x), label)


class Unrolled(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def forward(self, xs):
        state = None
        for x in xs:
            state = self.cell(x, state)
        return state[0].sum()


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.norm, self.qkv = nn.Embedding(5, 4), nn.LayerNorm(4), nn.Linear(4, 12)
        self.feed = nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.Linear(8, 4))
        self.register_buffer("causal", torch.ones(3, 3).tril())

    def forward(self, tokens):
        x = self.embed(tokens)
        q, k, v = (each.view(3, 2, 2).transpose(0, 1) for each in self.qkv(self.norm(x)).split(4, dim=-1))
        scores = (q @ k.mT / 2**0.5).masked_fill(self.causal == 0, float("-inf"))
        x = x + (scores.softmax(-1) @ v).transpose(0, 1).contiguous().view(3, 4)
        x += self.feed(x.clone())
        return x @ self.embed.weight.T


class Oddities(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.randn(2, 3))

    def forward(self, x):
        with torch.no_grad():
            scale = self.w.abs().max()
        y = torch.zeros(2, 3, device=x.device)
        y[0] = 1 - x[..., 0, :] ** 2
        y[1, 1:] += 2 / (-self.w[1, :2]).exp()
        best, _ = (y * self.w / scale).max(dim=1)
        return torch.cat([best, torch.randn(2), y.detach()[0]]).pow(2).mean() - (-2.0) * self.w.sum()


def randn(*shape):
    return torch.randn(shape)


MODELS = {
    "cnn": lambda: (SmallCnn(), randn(2, 1, 6, 6), torch.tensor([2, 0])),
    "cnn-evaluating": lambda: (SmallCnn().eval(), randn(2, 1, 6, 6), torch.tensor([2, 0])),
    "rnn-cell": lambda: (Unrolled(nn.RNNCell(2, 3)), randn(3, 2, 2)),
    "gru-cell": lambda: (Unrolled(nn.GRUCell(2, 3)), randn(3, 2)),
    "lstm-cell": lambda: (Unrolled(nn.LSTMCell(2, 3)), randn(2, 1, 2)),
    "lstm": lambda: (nn.LSTM(2, 2, 2, bidirectional=True, batch_first=True), randn(2, 3, 2)),
    "gru": lambda: (nn.GRU(2, 2, 2, bias=False, dropout=0.5), randn(3, 2)),
    "block": lambda: (Block(), torch.tensor([4, 0, 4])),
    "encoder": lambda: (nn.TransformerEncoderLayer(4, 2, 8), randn(3, 2, 4)),
    "encoder-evaluating": lambda: (
        nn.TransformerEncoderLayer(4, 2, 8, batch_first=True, norm_first=True).eval(),
        randn(2, 3, 4),
        nn.Transformer.generate_square_subsequent_mask(3),
    ),
    "decoder": lambda: (nn.TransformerDecoderLayer(4, 1, 4, 0.0, "gelu"), randn(2, 4), randn(3, 4)),
    "attention": lambda: (
        nn.MultiheadAttention(4, 2, kdim=3, vdim=3, dropout=0.3),
        *(randn(2, 1, 4), randn(3, 1, 3), randn(3, 1, 3), torch.tensor([[False, False, True]])),
    ),
    "sequential": lambda: (
        nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1)).double(),
        randn(4, 2).double(),
    ),
    "oddities": lambda: (Oddities(), randn(2, 3)),
}


def asked(route, captured, **more):
    fields = {"source": captured.source, "inputs": captured.inputs, "claims": captured.claims}
    return QUESTIONS[route].ask(json.loads(json.dumps(fields | more, allow_nan=False)), Limits())


@pytest.mark.parametrize("name", MODELS)
def test_a_captured_model_has_pytorchs_value_and_gradients(name):
    torch.manual_seed(0)
    model, *arguments = MODELS[name]()
    state, before = torch.get_rng_state(), {key: each.clone() for key, each in model.state_dict().items()}
    captured = capture(model, *arguments)
    assert all(torch.equal(each, before[key]) for key, each in model.state_dict().items())
    assert all(each.grad is None for each in model.parameters())

    torch.set_rng_state(state)
    result = model(*arguments)
    result = result[0] if isinstance(result, tuple) else result
    seed = torch.randn_like(result)
    result.backward(seed)
    answer = asked("graph", captured, seed=seed.tolist(), include=["view"], drawing="auto")
    assert np.allclose(answer["value"], result.detach().numpy(), atol=1e-5)
    for key, parameter in model.named_parameters():
        ours = answer["gradients"][("layer" if key[0].isdigit() else "") + key.replace(".", "_")]
        assert np.allclose(ours, parameter.grad.numpy(), atol=1e-4), key
    assert (captured.claims, answer["warnings"]) == ({}, [])


def test_the_program_reads_like_the_model():
    layers = nn.ModuleDict({"hidden": nn.Linear(2, 3), "last": nn.Linear(3, 1)})

    def loss(x, y):
        error = layers.last(torch.tanh(layers.hidden(x))) - y
        return (error**2).mean()

    assert capture(loss, randn(4, 2), randn(4, 1)).source.splitlines()[-4:] == [
        "hidden = F.linear(x, hidden_weight, hidden_bias)",
        "last = F.linear(torch.tanh(hidden), last_weight, last_bias)",
        "error = last - y",
        "out = (error ** 2).mean()",
    ]


def cube(slope):
    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x.detach() ** 3

        @staticmethod
        def backward(ctx, upstream):
            return upstream * slope * ctx.saved_tensors[0] ** 2

    return Cube.apply


@pytest.mark.parametrize(("slope", "verdict"), [(3, "pass"), (1, "fail")])
def test_what_a_custom_backward_returned_is_a_claim(slope, verdict):
    layer, cubed = nn.Linear(2, 3), cube(slope)
    captured = capture(lambda x: cubed(layer(x)).sin().sum(), randn(2, 2))
    found = asked("check", captured, wrt=[])["claims"]["layer"]
    assert found["verdict"] == verdict
    assert np.allclose(found["claimed"], np.multiply(found["right"], slope / 3), atol=1e-5)


def test_a_function_that_returns_its_argument_is_followed():
    class Reversal(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x)
        backward = staticmethod(lambda ctx, upstream: -upstream)

    found = asked("graph", capture(lambda x: Reversal.apply(x).exp().sum(), randn(3)))["claims"]["x"]
    assert (found["verdict"], found["mistake"]) == ("fail", "sign")


def test_an_operation_that_we_lack_is_named_with_its_line():
    def model(x):
        unused = torch.fft.rfft(x)  # noqa: F841
        return torch.matrix_exp(x @ x).tanh()

    with pytest.raises(
        CaptureError, match=r"matrix_exp cannot .* test_pytorch.py, line \d+: return torch.matrix_exp"
    ):
        capture(model, randn(2, 2))


def test_a_gradient_that_differs_from_pytorchs_is_not_returned():
    def model(x):
        y = x * 2
        y.register_hook(lambda gradient: gradient / 2)
        return y.sum()

    with pytest.raises(CaptureError, match="gradient of x differs"):
        capture(model, randn(2))


def test_a_number_that_leaves_pytorch_is_warned_of():
    captured = capture(lambda x: x * x.sum().item(), torch.tensor([1.0, 2.0]))
    assert (asked("graph", captured)["gradients"], "item()" in captured.warnings[0]) == ({"x": [3, 3]}, True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: capture(randn(2)), "does not keep its forward pass"),
        (lambda: capture(nn.Linear(2, 2)), "arguments after it"),
        (lambda: capture(lambda x: x.argmax(), randn(2)), "tensor of floats"),
        (lambda: capture(nn.Linear(60, 60), randn(50_000, 60)), "narrower model"),
    ],
)
def test_what_cannot_be_captured_says_why(call, words):
    with pytest.raises(CaptureError, match=words):
        call()


def test_pytorch_is_imported_only_to_capture_it():
    script = "import sys; from backsweep.engine import capture, Value; capture(Value(2)*3); "
    assert subprocess.run([sys.executable, "-c", script + "sys.exit('torch' in sys.modules)"]).returncode == 0
