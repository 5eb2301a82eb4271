"""Converts a SmolLM2 or SmolLM3 checkpoint to a GGUF file, since no GGUF of them is served to every machine.

Usage: python tests/support/gguf_file.py HUB_NAME_OR_FOLDER FILE.gguf [Q8_0|F16]

`llama-quantize` makes smaller files from an F16 one.
"""

import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import snapshot_download
from safetensors import safe_open

_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}
"""By architecture: llama.cpp's name for the way that the model splits text."""


def convert(name, target, precision="Q8_0"):
    wanted = ["*.json", "*.jinja", "model*.safetensors"]
    folder = Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=wanted))
    config, tokenizer, chat = (
        json.loads((folder / f"{part}.json").read_text())
        for part in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat.get("chat_template") or (folder / "chat_template.jinja").read_text())
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    _add_tokenizer(writer, tokenizer)
    for path in sorted(folder.glob("model*.safetensors")):
        _add_weights(writer, path, config, gguf.GGMLQuantizationType[precision])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, tokenizer):
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])


def _add_weights(writer, path, config, precision):
    # SmolLM3's tensors are named as Llama's are.
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(path, "pt") as weights:
        for key in weights.keys():  # noqa: SIM118 (it is no dictionary)
            tensor = weights.get_tensor(key).float().numpy()
            if "q_proj" in key or "k_proj" in key:  # llama.cpp interleaves each head's rotary halves
                heads = config["num_key_value_heads" if "k_proj" in key else "num_attention_heads"]
                tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            name = names.get_name(key, try_suffixes=(".weight",))
            if tensor.ndim == 1:
                writer.add_tensor(name, tensor)
            else:
                writer.add_tensor(name, gguf.quantize(tensor, precision), raw_dtype=precision)


if __name__ == "__main__":
    convert(*sys.argv[1:])
