"""A small Whisper from Transformers, up to its first 40 tokens."""

import torch
from transformers import WhisperConfig, WhisperForConditionalGeneration

model = WhisperForConditionalGeneration(WhisperConfig()).to("cuda", torch.float16).eval()
with torch.inference_mode():
    heard = model.model.encoder(torch.randn(1, 80, 3000, device="cuda", dtype=torch.float16))
    tokens = torch.ones(1, 1, dtype=torch.long, device="cuda")
    for _ in range(40):
        logits = model(encoder_outputs=heard, decoder_input_ids=tokens).logits
        tokens = torch.cat([tokens, logits[:, -1:].argmax(-1)], 1)
print("ready", tokens.shape, flush=True)
