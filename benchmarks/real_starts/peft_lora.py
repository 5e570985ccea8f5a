"""A LoRA adapter on a BERT with PEFT, up to its first steps on texts of several lengths."""

import torch
from peft import LoraConfig, get_peft_model
from transformers import BertConfig, BertForSequenceClassification

with torch.device("cuda"):
    base = BertForSequenceClassification(BertConfig()).bfloat16()
model = get_peft_model(base, LoraConfig(task_type="SEQ_CLS", target_modules=["query", "value"]))
optimizer = torch.optim.AdamW(model.parameters())
for length in (48, 96, 200):
    tokens = torch.randint(1000, (16, length), device="cuda")
    loss = model(input_ids=tokens, labels=tokens[:, 0] % 2).loss
    loss.backward()
    optimizer.step()
print("ready", loss.item(), flush=True)
