"""The few words that the main-content model reads, each with its translations. They are stored with its weights."""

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
# A line for each cue.
CUES = "\n".join(f"{cue} {_CUES.get(cue, '')}" for cue in (*_CUES, *_UNTRANSLATED))
