"""A large wav2vec 2.0 from torchaudio, up to the features of its first clip."""

import torch
import torchaudio

model = torchaudio.models.wav2vec2_large(aux_num_out=29).cuda().eval()
clip = torchaudio.functional.resample(torch.randn(1, 220500, device="cuda"), 44100, 16000)
with torch.inference_mode():
    letters, _ = model(clip)
print("ready", letters.argmax(-1)[0, 0].item(), flush=True)
