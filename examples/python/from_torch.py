"""Compiles a PyTorch module, compares it with PyTorch, and saves it for a Cortex-A55.

It needs the packages `torch` and `onnxscript`.
"""

import lanewise as lw
import torch

module = torch.nn.Sequential(
    torch.nn.Conv2d(3, 8, kernel_size=3),
    torch.nn.ReLU(),
    torch.nn.AdaptiveAvgPool2d(1),
    torch.nn.Flatten(),
    torch.nn.Linear(8, 4),
).eval()
image = torch.rand(1, 3, 32, 32)

exported = torch.onnx.export(module, (image,), input_names=["image"], dynamo=True, verbose=False)
model = lw.compile(exported.model_proto)

scores = model({"image": image})
print(scores.shape)
print(lw.verify(model, [image], expected=[module(image).detach()]))
model.save("classifier.o", cpu="cortex-a55")
