// The words that the specification allows in each column.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "bench/run/dice.h"
#include "util/text.h"

namespace warmstone::tpch {

// Far more than a compressed block sees at once.
inline constexpr size_t kProseBytes = size_t{2} << 20;

using Words = std::vector<std::string_view>;

inline Words ListOf(std::string_view words) { return Split(words, ','); }

// The sentences of clause 4.2.2.14. Earlier words of each kind are the commoner.
class ProseWriter {
 public:
  std::string Write() {
    while (text_.size() < kProseBytes) {
      NounPhrase();
      if (dice_.Percent(20)) PrepositionalPhrase();
      VerbPhrase();
      if (dice_.Percent(30)) PrepositionalPhrase();
      if (dice_.Percent(30)) NounPhrase();
      text_.pop_back();
      text_.append(dice_.Percent(90) ? "." : dice_.Pick(terminators_)).append(" ");
    }
    return text_;
  }

 private:
  void Say(const Words& words) {
    const uint64_t among = dice_.Percent(70) ? std::min<size_t>(words.size(), 8) : words.size();
    text_.append(words[dice_.Below(among)]).append(" ");
  }

  void NounPhrase() {
    if (dice_.Percent(50)) Say(adverbs_);
    if (dice_.Percent(85)) Say(adjectives_);
    Say(nouns_);
  }

  void VerbPhrase() {
    if (dice_.Percent(5)) Say(auxiliaries_);
    Say(verbs_);
    if (dice_.Percent(55)) Say(adverbs_);
  }

  void PrepositionalPhrase() {
    Say(prepositions_);
    text_ += "the ";
    NounPhrase();
  }

  const Words nouns_ = ListOf(
      "packages,requests,accounts,deposits,foxes,ideas,theodolites,pinto beans,instructions,"
      "dependencies,excuses,platelets,asymptotes,courts,dolphins,multipliers,sauternes,warthogs,"
      "frets,dinos,attainments,somas,patterns,forges,braids,frays,dugouts,notornis,epitaphs,pearls,"
      "tithes,waters,orbits,gifts,sheaves,depths,sentiments,decoys,realms,pains,grouches");
  const Words verbs_ = ListOf(
      "sleep,wake,are,cajole,haggle,nag,use,boost,affix,detect,integrate,maintain,nod,was,lose,"
      "sublate,solve,thrash,promise,engage,hinder,print,breach,eat,grow,impress,mold,poach,serve,"
      "run,dazzle,snooze,doze,unwind,kindle,play,hang,believe,doubt");
  const Words adjectives_ = ListOf(
      "regular,final,ironic,even,bold,express,special,pending,unusual,silent,furious,sly,careful,"
      "blithe,quick,fluffy,slow,quiet,ruthless,thin,close,dogged,daring,brave,stealthy,permanent,"
      "enticing,idle,busy");
  const Words adverbs_ = ListOf(
      "slyly,carefully,furiously,blithely,quickly,fluffily,sometimes,always,never,slowly,quietly,"
      "ruthlessly,thinly,closely,doggedly,daringly,bravely,stealthily,permanently,enticingly,idly,"
      "busily,regularly,finally,ironically,evenly,boldly,silently");
  const Words prepositions_ = ListOf(
      "about,above,according to,across,after,against,along,alongside of,among,around,at,atop,"
      "before,behind,beneath,beside,between,beyond,by,despite,during,except,for,from,inside,into,"
      "near,of,on,outside,over,past,since,through,to,toward,under,until,upon,without,with,within");
  const Words auxiliaries_ =
      ListOf("do,may,might,shall,will,would,can,could,should,ought to,must,will have to,need to");
  const Words terminators_ = ListOf(";,:,?,!,--");
  Dice dice_{0};
  std::string text_;
};

struct Vocabulary {
  const Words regions = ListOf("AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST");
  const Words nations = ListOf(
      "ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,"
      "INDONESIA,IRAN,IRAQ,JAPAN,JORDAN,KENYA,MOROCCO,MOZAMBIQUE,PERU,CHINA,"
      "ROMANIA,SAUDI ARABIA,VIETNAM,RUSSIA,UNITED KINGDOM,UNITED STATES");
  const std::vector<int64_t> region_of_nation = {0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2,
                                                 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1};
  const Words segments = ListOf("AUTOMOBILE,BUILDING,FURNITURE,MACHINERY,HOUSEHOLD");
  const Words priorities = ListOf("1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW");
  const Words instructions = ListOf("DELIVER IN PERSON,COLLECT COD,NONE,TAKE BACK RETURN");
  const Words modes = ListOf("REG AIR,AIR,RAIL,SHIP,TRUCK,MAIL,FOB");
  const Words colours = ListOf(
      "almond,antique,aquamarine,azure,beige,bisque,black,blanched,blue,blush,brown,burlywood,"
      "burnished,chartreuse,chiffon,chocolate,coral,cornflower,cornsilk,cream,cyan,dark,deep,"
      "dim,dodger,drab,firebrick,floral,forest,frosted,gainsboro,ghost,goldenrod,green,grey,"
      "honeydew,hot,indian,ivory,khaki,lace,lavender,lawn,lemon,light,lime,linen,magenta,"
      "maroon,medium,metallic,midnight,mint,misty,moccasin,navajo,navy,olive,orange,orchid,"
      "pale,papaya,peach,peru,pink,plum,powder,puff,purple,red,rose,rosy,royal,saddle,salmon,"
      "sandy,seashell,sienna,sky,slate,smoke,snow,spring,steel,tan,thistle,tomato,turquoise,"
      "violet,wheat,white,yellow");
  const Words type_sizes = ListOf("STANDARD,SMALL,MEDIUM,LARGE,ECONOMY,PROMO");
  const Words type_finishes = ListOf("ANODIZED,BURNISHED,PLATED,POLISHED,BRUSHED");
  const Words type_metals = ListOf("TIN,NICKEL,BRASS,STEEL,COPPER");
  const Words container_sizes = ListOf("SM,LG,MED,JUMBO,WRAP");
  const Words container_kinds = ListOf("CASE,BOX,BAG,JAR,PKG,PACK,CAN,DRUM");
  // A comment is any excerpt of it.
  const std::string prose = ProseWriter().Write();
};

}  // namespace warmstone::tpch
