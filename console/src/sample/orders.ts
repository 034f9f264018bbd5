// The sample: a month of an imaginary shop's orders, with reviews in Chinese and English.

const products = [
  ['Tea 茶叶', '西湖龙井', 'Longjing green tea', 128, '豆香明显，回甘很持久', 'A nutty aroma and a long, sweet finish'],
  [
    'Tea 茶叶',
    '云南普洱茶饼',
    'Pu-erh tea cake',
    218,
    '茶汤红亮，泡了十次还有味道',
    'Deep red, and still good after ten brews',
  ],
  ['Tea 茶叶', '茉莉花茶', 'Jasmine tea', 58, '花香很自然，冷泡也好喝', 'Fresh jasmine scent, lovely as cold tea too'],
  [
    'Books 图书',
    '唐诗三百首',
    'Three Hundred Tang Poems',
    36,
    '注释详细，孩子每天读一首',
    'Clear notes; we read one poem every night',
  ],
  [
    'Books 图书',
    '中国古代航海史',
    'A History of Chinese Seafaring',
    79,
    '从司南讲到指南针，插图很精美',
    'From the sinan to the compass, with fine maps',
  ],
  [
    'Outdoors 户外',
    '黄铜指南针',
    'Brass compass',
    96,
    '指南针指向很准，徒步时帮了大忙',
    'The compass settles fast and never led us astray',
  ],
  [
    'Outdoors 户外',
    '双人帐篷',
    'Two-person tent',
    459,
    '下了一夜大雨，帐篷里一点没湿',
    'It rained all night and the tent stayed dry',
  ],
  [
    'Kitchen 厨具',
    '宜兴紫砂壶',
    'Yixing clay teapot',
    328,
    '出水顺畅，用来泡普洱茶正合适',
    'Pours cleanly, just right for dark tea',
  ],
  ['Kitchen 厨具', '手工铁锅', 'Hand-forged wok', 189, '受热均匀，炒菜不粘锅', 'Heats evenly and nothing sticks'],
  [
    'Gadgets 数码',
    '无线降噪耳机',
    'Noise-cancelling headphones',
    599,
    '地铁上也很安静，电池很耐用',
    'Quiet even on the metro, and the battery lasts',
  ],
] as const;

/** What buyers add, from one star to five. */
const verdicts = [
  ['可惜包装破损，已经申请退货', 'Sadly the box came crushed, so it is going back'],
  ['但是快递太慢，等了一个星期', 'But delivery took a whole week'],
  ['价格稍微有点贵', 'A little pricey, though'],
  ['包装很仔细，性价比不错', 'Carefully packed and good value'],
  ['第二天就送到了，还会再买', 'It came the next day, and I will buy again'],
] as const;

const cities = [
  '上海 Shanghai',
  '北京 Beijing',
  '深圳 Shenzhen',
  '杭州 Hangzhou',
  '成都 Chengdu',
  '南京 Nanjing',
  '西安 Xi’an',
  '青岛 Qingdao',
];
const channels = ['app', 'web', 'store'];

const keyword = { type: 'keyword' };
const chinese = { type: 'text', analyzer: 'chinese' };
export const mappings = {
  properties: {
    '@timestamp': { type: 'date' },
    product: { ...chinese, fields: { keyword } },
    review: chinese,
    category: keyword,
    city: keyword,
    channel: keyword,
    language: keyword,
    amount: { type: 'double' },
    rating: { type: 'integer' },
  },
};

/** The orders of the thirty days before `end`. */
export function orders(count: number, end: number): object[] {
  let seed = 7;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pick = <T>(list: readonly T[], skew: number) => list[Math.floor(random() ** skew * list.length)]!;
  const made: object[] = [];
  while (made.length < count) {
    const age = random() * 30;
    if (random() > (1 - age / 55) * (0.75 + 0.25 * Math.cos((age * 2 * Math.PI) / 7))) continue; // growth, in weekly waves
    const [category, zhName, enName, price, zhPraise, enPraise] = pick(products, 1.15);
    const rating = pick([5, 4, 3, 2, 1], 2.6);
    const [zhVerdict, enVerdict] = verdicts[rating - 1]!;
    const zh = random() < 0.6;
    made.push({
      '@timestamp': new Date(end - age * 86_400_000).toISOString(),
      product: `${zhName} ${enName}`,
      review: zh ? `${zhPraise}。${zhVerdict}。` : `${enPraise}. ${enVerdict}.`,
      category,
      city: pick(cities, 1.6),
      channel: pick(channels, 1.7),
      language: zh ? 'zh' : 'en',
      amount: price * pick([1, 2, 3], 4),
      rating,
    });
  }
  return made;
}
