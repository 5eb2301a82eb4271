"""Published image-text models in miniature: real architectures and processors, with random weights."""

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = ["yes", "no", "Yes", "No", "the", "heart", "lungs", "is", "are", "enlarged", "clear", ".", "?"]
TEMPLATE = (
    "{{ bos_token }}user {% for part in messages[0].content %}"
    "{{ '%s' if part.type == 'image' else part.text }}{% endfor %} <end> model"
)
TEXT = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = {**TEXT, "num_hidden_layers": 1, "image_size": 16, "patch_size": 4}
SIZE = {"height": 16, "width": 16}


def tiny_model(folder, architecture="gemma3"):
    """MedGemma is a Gemma 3."""
    torch.manual_seed(0)
    marks = {"boi_token": "<boi>", "eoi_token": "<eoi>", "image_token": "<image>"}
    ids = {word: n for n, word in enumerate(["<pad>", "<end>", "<bos>", "<unk>", *marks.values(), *WORDS])}
    words = Tokenizer(models.WordLevel(ids, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=words,
        pad_token="<pad>",
        eos_token="<end>",
        bos_token="<bos>",
        extra_special_tokens=marks,
    )
    text = {
        **TEXT,
        "vocab_size": len(ids),
        "num_key_value_heads": 1,
        "eos_token_id": 1,
        "initializer_range": 0.5,
    }
    if architecture == "gemma3":
        layers = {"head_dim": 8, "sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
        config = hf.Gemma3Config(
            text_config=text | layers,
            vision_config=VISION,
            mm_tokens_per_image=4,
            image_token_index=ids["<image>"],
        )
        pictures = hf.Gemma3ImageProcessorPil(size=SIZE)
        processor = hf.Gemma3Processor(
            pictures, tokenizer, TEMPLATE.replace("%s", "<boi>"), image_seq_length=4
        )
    else:
        config = hf.LlavaConfig(
            text_config=hf.LlamaConfig(**text),
            vision_config=hf.CLIPVisionConfig(**VISION),
            image_token_index=ids["<image>"],
            vision_feature_layer=-1,
        )
        processor = hf.LlavaProcessor(
            hf.CLIPImageProcessorPil(size=SIZE, crop_size=SIZE),
            tokenizer,
            patch_size=4,
            vision_feature_select_strategy="default",
            chat_template=TEMPLATE.replace("%s", "<image>"),
            num_additional_image_tokens=1,
        )
    model = hf.AutoModelForImageTextToText.from_config(config)
    for weights in model.model.multi_modal_projector.parameters():
        torch.nn.init.normal_(weights)  # Gemma's starts at zero, which would blind it
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
