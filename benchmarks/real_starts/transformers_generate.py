"""A Qwen2 of 0.5 billion weights from Transformers, built from its config, up to its answer."""

import torch
from transformers import Qwen2Config, Qwen2ForCausalLM

config = Qwen2Config(
    hidden_size=896,
    intermediate_size=4864,
    num_hidden_layers=24,
    num_attention_heads=14,
    num_key_value_heads=2,
    tie_word_embeddings=True,
)
model = Qwen2ForCausalLM(config).to("cuda", torch.bfloat16).eval()
tokens = model.generate(torch.randint(1000, (1, 24), device="cuda"), max_new_tokens=4)
print("ready", tokens.shape, flush=True)
