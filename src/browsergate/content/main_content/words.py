"""The words of a block, as the model reads them.

The model knows no language. It sees only a few cue words, such as "comments" and "related", each of which stands for
its translations. A full English vocabulary scored no better, even on English pages.
"""

import re

# Scripts written without spaces, whose characters each say about as much as three letters.
_DENSE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_DENSE}]+|\d+|[^\W\d_{_DENSE}]+|[©|@%:?»→…]")
# The same for ASCII, and quicker.
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+|[|@%:?]")
_HAS_DENSE = re.compile(f"[{_DENSE}]")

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
}
_UNIVERSAL = ("0", "00", "0000", "©", "|", "@", "%", ":", "?", "»", "→", "…", "facebook", "twitter", "cookies")
CUES = (*_CUES, *_UNIVERSAL, "newsletter", "whatsapp", "email", "getty")
_CUE_BY_WORD = {word: cue for cue in CUES for word in (cue, *_CUES.get(cue, "").split())}


def words_of(text: str) -> list[str]:
    """Lower-case words and a few marks. Scripts without spaces give pairs of characters."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words = _WORD.findall(text.lower())
    if not _HAS_DENSE.search(text):
        return words
    return [part for word in words for part in (_pairs(word) if _HAS_DENSE.match(word) else (word,))]


def cue_of(word: str) -> str:
    """The cue that a word stands for, or an empty string. Of a number only the length counts, as for a year."""
    return ("0", "00", "00", "0000")[min(len(word), 4) - 1] if word.isdigit() else _CUE_BY_WORD.get(word, "")


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]
