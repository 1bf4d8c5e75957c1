"""The characters and words of a page's blocks, counted all at once.

The model knows no language. It sees classes of characters, how far blocks share their words, and a few cue words such
as "comments" and "related", each of which stands for its translations.
"""

from functools import cache
from string import ascii_uppercase, digits

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]

_CUES = {
    "comments": "comment kommentar kommentare kommentieren kommentarer commentaire commentaires comentario comentarios"
    " comentário comentários comentar commento commenti reacties komentarze komentáře komentar yorum yorumlar"
    " комментарии комментариев комментарий коментарі تعليقات التعليقات 评论 評論 留言 跟帖 コメ 댓글",
    "reply": "replies antworten répondre responder rispondi odpowiedz svara yanıtla ответить 回复 返信 답글",
    "related": "ähnliche verwandte similaires connexes relacionadas relacionados relacionada correlati gerelateerd"
    " powiązane podobne související relaterade ilgili terkait похожие теме صلة 相关 相關 関連 관련",
    "also": "auch aussi également también também anche ook też także juga также",
    "read": "lesen weiterlesen lire lisez leer lee leia leggi lees czytaj läs oku baca читайте читать اقرأ"
    " 阅读 閱讀 読む",
    "more": "mehr weitere plus más mais altri meer więcej více daha lainnya ещё еще подробнее المزيد 更多 もっ 더보",
    "share": "teilen partager partagez compartir comparte compartilhar compartilhe condividi delen udostępnij sdílet"
    " paylaş bagikan поделиться شارك 分享 シェ 共有 공유",
    "advertisement": "anzeige werbung publicité publicidad publicidade pubblicità advertentie reklama annons reklam"
    " iklan реклама إعلان 广告 廣告 広告 광고",
    "popular": "trending beliebt meistgelesen populaires populares leídas lidas letti populair popularne"
    " terpopuler популярное 热门 熱門 排行 人気 인기",
    "recommended": "empfehlungen recommandés recomendado recomendados recomendadas interesar consigliati polecane"
    " рекомендуем 推荐 推薦 おす 추천",
    "latest": "recent neueste aktuelle dernières derniers últimas últimos ultime laatste najnowsze senaste"
    " terbaru последние 最新 新着 최신",
    "subscribe": "abonnieren abonner abonnez suscríbete assine abbonati iscriviti abonneer prenumerera подписаться"
    " подписывайтесь 订阅 訂閱 購読 구독",
    "login": "anmelden einloggen connexion entrar accedi inloggen zaloguj войти 登录 登入 로그",
    "tags": "schlagwörter themen étiquettes etiquetas temas tagi etiketler теги 标签 標籤 タグ 태그",
    "photo": "foto bild imagen imagem fot фото 图片 写真 사진",
    "author": "autor autorin auteur autore yazar penulis автор 作者 编辑 編輯 著者 기자",
    "copyright": "rights rechte droits derechos direitos diritti rechten zastrzeżone защищены 版权 版權 転載 저작",
    "next": "nächster nächste suivant siguiente próximo successivo volgende następny следующая 下一 次の 다음",
    "previous": "vorheriger précédent anterior precedente vorige poprzedni предыдущая 上一 前の 이전",
    "by": "von par por door przez",
    "published": "posted updated veröffentlicht aktualisiert publié publicado actualizado pubblicato опубликовано"
    " 发布 更新 입력",
    "source": "quelle fuente fonte bron źródło sumber kaynak источник المصدر 来源 來源 出典 출처",
    "follow": "folgen folge suivez síguenos siga segui volg следите 关注 フォ",
    "click": "klicken cliquez clic clique clicca klik нажмите 点击 クリ 클릭",
    "sign": "register registrieren inscrivez regístrate cadastre registrati регистрация 注册 登録 가입",
    "privacy": "datenschutz confidentialité privacidad privacidade конфиденциальности 隐私",
    "contact": "kontakt contacto contato contatti контакты 联系",
    "you": "your du dein deine vous votre usted você tuo jouw вы ваш",
    "our": "we us wir unser unsere nous notre nuestro nosso nostro onze наш",
    "said": "says sagte sagt déclaré dijo disse detto zei сказал заявил قال 表示",
    "review": "reviews bewertung bewertungen avis reseñas recensioni отзывы 评价",
    "cart": "basket warenkorb panier carrito carrinho carrello корзину",
    "video": "watch vidéo vídeo видео 视频 動画",
    "credit": "getty reuters afp dpa shutterstock image",
}
_UNTRANSLATED = ("facebook", "twitter", "instagram", "cookies", "newsletter", "whatsapp", "email", "affiliate")
CUES = (*_CUES, *_UNTRANSLATED)

# Class 0 is every other character, which is mostly lower-case letters. The last class is for Chinese, Japanese and
# Korean, where a character says about as much as three letters.
_MARKS = (
    *(" \n\t\xa0", digits, ascii_uppercase, ",，、،;", ".。।۔", "?!？！؟", ":：", "$€£¥₹", "\"“”„«「」'’"),
    *("|/·•–—-", "…»→›>", "©@#%", "()[]（）"),
)
CLASSES = len(_MARKS) + 2
CURRENCY, DENSE = _MARKS.index("$€£¥₹") + 1, CLASSES - 1
# A word is known by its first letters, so that its inflections count as the same word.
_STEM_LENGTH = 6
# Of a very long text, this many characters at each end stand for the whole.
_SAMPLE = 2_000
_MULTIPLIER = 1_000_003
_MIN_TOPIC_LETTERS = 4
# Most alphabets with capitals end here, and general punctuation and symbols lie in this range.
_CASED, _SYMBOLS = 0x700, slice(0x2000, 0x3040)


class PageWords:
    """The words of a list of texts, none of which may be empty."""

    def __init__(self, texts: list[str]) -> None:
        classes, letters = _character_tables()
        self.lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        lengths = np.minimum(self.lengths, 2 * _SAMPLE)
        texts = [text if len(text) <= 2 * _SAMPLE else text[:_SAMPLE] + text[-_SAMPLE:] for text in texts]
        joined = " ".join(["", *texts, " " * _STEM_LENGTH])
        codes = np.minimum(np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32), 0xFFFF)
        kind, letter = classes.take(codes), letters.take(codes)
        ends = np.cumsum(lengths + 1)
        owner = np.repeat(np.arange(len(texts)), lengths + 1)
        counts = np.bincount(owner * CLASSES + kind[1 : ends[-1] + 1], minlength=len(texts) * CLASSES)
        # For each class of character, how many each text has; then the class of each text's first and last one.
        self.class_counts = floats(counts.reshape(-1, CLASSES).T * (self.lengths / lengths))
        self.first_class, self.last_class = kind[ends - lengths], kind[ends - 1]

        # Scripts without spaces give a word for each pair of characters.
        dense, is_letter = kind == DENSE, letter > 0
        starts = np.flatnonzero(is_letter[1:] & (dense[1:] | dense[:-1] | ~is_letter[:-1])) + 1
        stems = letter.take(starts + np.arange(_STEM_LENGTH)[:, None])
        stems[2] *= ~dense[starts]
        for row in range(2, _STEM_LENGTH):
            stems[row] *= stems[row - 1] > 0
        # For each word: its hash, the text that it is in, its distance from that text's start, and whether it is
        # long enough to say something of the subject.
        self.hashes: Indices = _MULTIPLIER ** np.arange(_STEM_LENGTH) @ stems
        self.text: Indices = owner[starts - 1]
        self.offset: Indices = starts - (ends - lengths)[self.text]
        self.is_topic: NDArray[np.bool_] = (stems[_MIN_TOPIC_LETTERS - 1] > 0) | dense[starts]

    def cues(self) -> Indices:
        """For each word, its place in `CUES`, or -1."""
        hashes, cues = _cue_table()
        found = np.searchsorted(hashes, self.hashes) % len(hashes)
        return np.where(hashes[found] == self.hashes, cues[found], -1)


@cache
def _character_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """By code point: its class, and its lower-case form or 0 if it is no letter."""
    classes, letters = np.zeros(0x10000, np.uint8), np.arange(0x10000, dtype=np.uint16)
    letters[:_CASED] = [ord(each.lower()[0]) * each.isalpha() for each in map(chr, range(_CASED))]
    letters[_SYMBOLS] = letters[0xD7B0:] = 0
    classes[0x3040:0xD7B0] = DENSE
    for number, marks in enumerate(_MARKS, 1):
        classes[list(map(ord, marks))] = number
    return classes, letters


@cache
def _cue_table() -> tuple[Indices, Indices]:
    """The hashes of the cue words and their translations in order, and the cue that each stands for."""
    words = PageWords([f"{cue} {_CUES.get(cue, '')}" for cue in CUES])
    order = np.argsort(words.hashes)
    # The last character of a pair also comes out as a word of its own, which is no cue.
    order = order[words.hashes[order] > 0xFFFF]
    return words.hashes[order], words.text[order]


def floats(values: object) -> Floats:
    return np.asarray(values, np.float32)
